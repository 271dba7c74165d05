// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/// Finding devices, naming them, and references to them.
#include "core/rdma/registry.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "core/abi/rcu.h"
#include "core/base/export.hpp"
#include "core/check/gaps.hpp"
#include "core/check/memory.hpp"
#include "core/check/memory/heap.hpp"
#include "core/check/report.hpp"
#include "core/engine/engine.hpp"
#include "core/kernel/errno.hpp"

namespace verbsim::rdma {
namespace {

bool is_of(const DeviceState& state, rdma_driver_id driver) {
    return driver == RDMA_DRIVER_UNKNOWN || state.belongs_to(driver);
}

bool try_get(ib_device& device, Call call) {
    if (!check::use(&device.refcount, call) || !refcount_inc_not_zero(&device.refcount)) {
        return false;
    }
    DeviceState& state = state_of(&device, call);
    const Guard guard(registry().guard);
    state.holders.take(call);
    return true;
}

/// A device with a port on `interface` and an index of at least `first_index`.
ib_device* next_on(const net_device* interface, rdma_driver_id driver, u32 first_index) {
    const Guard guard(registry().guard);
    for (const DeviceState* state : registry().devices) {
        const ib_device& device = *state->device;
        if (!state->named || device.index < first_index || device.port_data == nullptr || !is_of(*state, driver)) {
            continue;
        }
        for (u32 port = rdma_start_port(&device); port <= rdma_end_port(&device); ++port) {
            if (interface != nullptr && device.port_data[port].netdev == interface) {
                return state->device;
            }
        }
    }
    return nullptr;
}

}  // namespace

bool was_released(const ib_device* device) {
    const Guard guard(registry().guard);
    return check::find_block(device).has_value() &&
           std::none_of(registry().devices.begin(), registry().devices.end(),
                        [device](const DeviceState* state) { return state->device == device; });
}

DeviceState& state_of(const ib_device* device, Call call) {
    {
        const Guard guard(registry().guard);
        for (DeviceState* state : registry().devices) {
            if (state->device == device) {
                return *state;
            }
        }
    }
    if (!check::use(device, 1, check::Access::read, call)) {
        engine::get().halt();
    }
    if (was_released(device)) {
        check::report_fatal(Kind::use_after_free,
                            fmt::format("{}() is given a device that has been released.", call.function), call);
    }
    check::report_fatal(Kind::crash,
                        fmt::format("{}() is given a device that did not come from ib_alloc_device().", call.function),
                        call);
}

arena::Vector<DeviceState*> devices_with(bool DeviceState::*flag) {
    arena::Vector<DeviceState*> found;
    const Guard guard(registry().guard);
    std::copy_if(registry().devices.begin(), registry().devices.end(), std::back_inserter(found),
                 [flag](const DeviceState* state) { return state->*flag; });
    return found;
}

arena::Vector<ib_device*> registered_devices() {
    arena::Vector<ib_device*> found;
    const Guard guard(registry().guard);
    for (const DeviceState* state : registry().devices) {
        if (state->registered) {
            found.push_back(state->device);
        }
    }
    return found;
}

void expect_op(bool present, const char* name, Call call) {
    if (!present) {
        check::report_fatal(
            Kind::crash,
            fmt::format("The driver has no {} op, and {}() calls it through a NULL pointer.", name, call.function),
            call);
    }
}

ib_device* device_named(const char* name) {
    for (const DeviceState* state : devices_with(&DeviceState::named)) {
        if (std::strcmp(dev_name(&state->device->dev), name) == 0) {
            return state->device;
        }
    }
    return nullptr;
}

void set_device_name(ib_device& device, const char* name) {
    dev_set_name(&device.dev, "%s", name);
    std::fill(std::begin(device.name), std::end(device.name), '\0');
    std::string_view(dev_name(&device.dev)).copy(device.name, sizeof(device.name) - 1);
}

int rename_device(ib_device& device, const char* name) {
    rw_semaphore* lock = &registry().devices_lock;
    down_write(lock);
    if (const ib_device* bearer = device_named(name); bearer != nullptr) {
        up_write(lock);
        return bearer == &device ? 0 : -EEXIST;
    }
    set_device_name(device, name);
    downgrade_write(lock);
    tell_clients_of_name(state_of(&device, caller()));
    up_read(lock);
    return 0;
}

arena::Vector<const rdma_link_ops*> link_types() {
    const Guard guard(registry().guard);
    return registry().links;
}

int add_link(const rdma_link_ops& type, const char* name, net_device& interface) {
    down_read(&registry().links_lock);
    check::note_device(&type);
    const int error = type.newlink(name, &interface);
    up_read(&registry().links_lock);
    return error;
}

void reclaim_references(ib_device& device) {
    kernel::Holders& holders = state_of(&device, caller()).holders;
    holders.report(device.name, "unregistering that device waits for ever", "ib_device_put");
    for (int count = std::exchange(holders, {}).count(); count > 0; --count) {
        refcount_dec_not_one(&device.refcount);
    }
}

void put_reference(ib_device& device, Call call) {
    {
        DeviceState& state = state_of(&device, call);
        const Guard guard(registry().guard);
        state.holders.give_back(call);
    }
    if (refcount_dec_and_test(&device.refcount)) {
        complete(&device.unreg_completion);
    }
}

extern "C" {

bool ib_device_try_get(ib_device* device) {
    return try_get(*device, caller());
}

void ib_device_put(ib_device* device) {
    put_reference(*device, caller());
}

ib_device* ib_device_get_by_name(const char* name, rdma_driver_id driver) {
    const Call call = caller();
    down_read(&registry().devices_lock);
    ib_device* device = device_named(name);
    const bool held = device != nullptr && is_of(state_of(device, call), driver) && try_get(*device, call);
    up_read(&registry().devices_lock);
    return held ? device : nullptr;
}

ib_device* ib_device_get_by_netdev(net_device* interface, rdma_driver_id driver) {
    const Call call = caller();
    rcu_read_lock();
    engine::switch_point(engine::Action::read, &registry().netdev_hash_lock, call);
    ib_device* device = next_on(interface, driver, 0);
    while (device != nullptr && !try_get(*device, call)) {
        device = next_on(interface, driver, device->index + 1);
    }
    rcu_read_unlock();
    return device;
}

void rdma_link_register(rdma_link_ops* ops) {
    const Call call = caller();
    Registry& all = registry();
    down_write(&all.links_lock);
    if (std::any_of(all.links.begin(), all.links.end(), [&](const rdma_link_ops* other) {
            return !check::is_gone(other) && std::strcmp(other->type, ops->type) == 0;
        })) {
        check::report(Kind::warning, fmt::format("The link type {} is registered already.", ops->type), call);
    } else {
        check::activate(ops, "a registered link type", reinterpret_cast<const void*>(ops->newlink), call);
        check::expect_device(ops, call.site, fmt::format("The link type {}", ops->type),
                             "Name its driver with --device, which adds a link.");
        const Guard guard(all.guard);
        all.links.push_back(ops);
    }
    up_write(&all.links_lock);
}

void rdma_link_unregister(rdma_link_ops* ops) {
    Registry& all = registry();
    down_write(&all.links_lock);
    check::deactivate(ops);
    {
        const Guard guard(all.guard);
        std::erase(all.links, ops);
    }
    up_write(&all.links_lock);
}

}  // extern "C"

VERBSIM_EXPORT(ib_device_try_get);
VERBSIM_EXPORT(ib_device_put);
VERBSIM_EXPORT(ib_device_get_by_name);
VERBSIM_EXPORT(ib_device_get_by_netdev);
VERBSIM_EXPORT(rdma_link_register);
VERBSIM_EXPORT(rdma_link_unregister);

}  // namespace verbsim::rdma
