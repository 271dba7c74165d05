// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/// Clients: the consumers that are told of each device as it comes and goes.
#include <algorithm>

#include "core/abi/rcu.h"
#include "core/abi/slab.h"
#include "core/base/export.hpp"
#include "core/check/gaps.hpp"
#include "core/check/memory.hpp"
#include "core/check/report.hpp"
#include "core/engine/engine.hpp"
#include "core/kernel/errno.hpp"
#include "core/rdma/leaf_locks.hpp"
#include "core/rdma/registry.hpp"

namespace verbsim::rdma {
namespace {

/// Calls `action` under the guard, with the client's binding or with null.
template <class Action>
auto with_binding(DeviceState& state, const ib_client* client, Action action) {
    const Guard guard(registry().guard);
    const auto found = std::find_if(state.bindings.begin(), state.bindings.end(),
                                    [client](const Binding& binding) { return binding.client == client; });
    return action(found != state.bindings.end() ? &*found : nullptr);
}

arena::Vector<ib_client*> all_clients() {
    const Guard guard(registry().guard);
    return registry().clients;
}

void put_client(ib_client& client) {
    if (refcount_dec_and_test(&client.uses)) {
        complete(&client.uses_zero);
    }
}

/// A binding holds a reference to its device and one to its client.
void unbind(DeviceState& state, ib_client& client) {
    {
        const Guard guard(registry().guard);
        std::erase_if(state.bindings, [&](const Binding& binding) { return binding.client == &client; });
    }
    ib_device_put(state.device);
    put_client(client);
}

void add_client(DeviceState& state, ib_client& client) {
    ib_device& device = *state.device;
    if (check::is_gone(&client) || (device.kverbs_provider == 0 && client.no_kverbs_req == 0)) {
        return;
    }
    down_write(&device.client_data_rwsem);
    if (!refcount_inc_not_zero(&client.uses)) {
        up_write(&device.client_data_rwsem);
        return;
    }
    refcount_inc(&device.refcount);
    pass_through(LeafLock::client_data);
    {
        const Guard guard(registry().guard);
        state.bindings.push_back({&client});
    }
    downgrade_write(&device.client_data_rwsem);
    check::note_device(&client);
    const bool accepted = client.add == nullptr || client.add(&device) == 0;
    with_binding(state, &client, [accepted](Binding* binding) { binding->live = accepted; });
    up_read(&device.client_data_rwsem);
    if (!accepted) {
        unbind(state, client);
    }
}

/// The device's going and the client's may both get here; the first calls `remove`, with no lock of its own held.
void remove_client(DeviceState& state, ib_client* client) {
    ib_device& device = *state.device;
    void* data = nullptr;
    down_write(&device.client_data_rwsem);
    pass_through(LeafLock::client_data);
    const bool first = with_binding(state, client, [&](Binding* binding) {
        data = binding != nullptr ? binding->data : nullptr;
        return binding != nullptr && std::exchange(binding->live, false);
    });
    up_write(&device.client_data_rwsem);
    if (first && check::is_gone(client)) {
        ib_device_put(&device);
    } else if (first) {
        if (client->remove != nullptr) {
            client->remove(&device, data);
        }
        unbind(state, *client);
    }
}

/// The next device from `first_index` on that is still registered, with a reference.
ib_device* hold_next_device(u32 first_index) {
    arena::Vector<ib_device*> devices;
    rcu_read_lock();
    {
        const Guard guard(registry().guard);
        for (const DeviceState* state : registry().devices) {
            if (state->named && state->device->index >= first_index) {
                devices.push_back(state->device);
            }
        }
    }
    const auto held = std::find_if(devices.begin(), devices.end(), ib_device_try_get);
    rcu_read_unlock();
    return held != devices.end() ? *held : nullptr;
}

bool is_leaving(const ib_client* client) {
    const Guard guard(registry().guard);
    const auto& leaving = registry().leaving_clients;
    return std::find(leaving.begin(), leaving.end(), client) != leaving.end();
}

bool is_registered(const ib_client* client) {
    const auto clients = all_clients();
    return std::find(clients.begin(), clients.end(), client) != clients.end();
}

}  // namespace

void add_clients(DeviceState& state) {
    down_read(&registry().clients_lock);
    for (ib_client* client : all_clients()) {
        if (client != nullptr && !is_leaving(client)) {
            add_client(state, *client);
        }
    }
    up_read(&registry().clients_lock);
}

void remove_clients(DeviceState& state) {
    down_read(&registry().clients_lock);
    const auto clients = all_clients();
    up_read(&registry().clients_lock);
    std::for_each(clients.rbegin(), clients.rend(), [&](ib_client* client) {
        if (client != nullptr) {
            remove_client(state, client);
        }
    });
}

void tell_clients_of_name(DeviceState& state) {
    down_read(&state.device->client_data_rwsem);
    for (ib_client* client : all_clients()) {
        const Binding binding =
            with_binding(state, client, [](const Binding* found) { return found != nullptr ? *found : Binding{}; });
        if (binding.live && client->rename != nullptr) {
            client->rename(state.device, binding.data);
        }
    }
    up_read(&state.device->client_data_rwsem);
}

extern "C" {

int ib_register_client(ib_client* client) {
    const Call call = caller();
    Registry& all = registry();
    check::use(client, call);
    if (is_registered(client)) {
        check::report(Kind::warning, "ib_register_client() is given a client that is registered already.", call);
        return -EBUSY;
    }
    refcount_set(&client->uses, 1);
    init_completion(&client->uses_zero);
    check::activate(&client->uses, "a registered RDMA client", reinterpret_cast<const void*>(client->add), call);
    check::expect_device(client, call.site,
                         std::string("The RDMA client ") + (client->name != nullptr ? client->name : "with no name"),
                         "Add one with --device, such as --device roce.");
    down_write(&all.devices_lock);
    down_write(&all.clients_lock);
    might_alloc(GFP_KERNEL);
    pass_through(LeafLock::clients);
    {
        const Guard guard(all.guard);
        client->client_id = static_cast<u32>(all.clients.size());
        all.clients.push_back(client);
    }
    for (DeviceState* state : devices_with(&DeviceState::registered)) {
        add_client(*state, *client);
    }
    up_write(&all.clients_lock);
    up_write(&all.devices_lock);
    return 0;
}

void ib_unregister_client(ib_client* client) {
    const Call call = caller();
    Registry& all = registry();
    if (!is_registered(client)) {
        check::report(Kind::warning, "ib_unregister_client() is given a client that is not registered.", call);
        return;
    }
    down_write(&all.clients_lock);
    put_client(*client);
    pass_through(LeafLock::clients);
    {
        const Guard guard(all.guard);
        all.leaving_clients.push_back(client);
    }
    up_write(&all.clients_lock);

    for (ib_device* device = hold_next_device(0); device != nullptr;) {
        const u32 next_index = device->index + 1;
        remove_client(state_of(device, call), client);
        ib_device_put(device);
        device = hold_next_device(next_index);
    }
    wait_for_completion(&client->uses_zero);

    check::deactivate(&client->uses);
    down_write(&all.clients_lock);
    {
        const Guard guard(all.guard);
        std::erase(all.leaving_clients, client);
        all.clients[client->client_id] = nullptr;
        while (!all.clients.empty() && all.clients.back() == nullptr) {
            all.clients.pop_back();
        }
    }
    up_write(&all.clients_lock);
}

void* ib_get_client_data(ib_device* device, ib_client* client) {
    const Call call = caller();
    engine::switch_point(engine::Action::read, &device->client_data, call);
    return with_binding(state_of(device, call), client,
                        [](const Binding* binding) { return binding != nullptr ? binding->data : nullptr; });
}

void ib_set_client_data(ib_device* device, ib_client* client, void* data) {
    const Call call = caller();
    engine::switch_point(engine::Action::write, &device->client_data, call);
    if (IS_ERR(data)) {
        check::report(Kind::warning, "ib_set_client_data() is given an error pointer.", call);
        data = nullptr;
    }
    const bool bound = with_binding(state_of(device, call), client, [data](Binding* binding) {
        if (binding != nullptr) {
            binding->data = data;
        }
        return binding != nullptr;
    });
    if (!bound && data != nullptr) {
        check::report(Kind::warning, "ib_set_client_data() is called before the client's add, or after its remove.",
                      call);
    }
}

}  // extern "C"

VERBSIM_EXPORT(ib_register_client);
VERBSIM_EXPORT(ib_unregister_client);
VERBSIM_EXPORT(ib_get_client_data);
VERBSIM_EXPORT(ib_set_client_data);

}  // namespace verbsim::rdma
