// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Which device an id is bound to, and what happens when devices come and go.
#include <algorithm>
#include <cstring>

#include "core/abi/rcu.h"
#include "core/abi/slab.h"
#include "core/check/lockdep.hpp"
#include "core/engine/engine.hpp"
#include "core/kernel/deferred/callback.hpp"
#include "core/kernel/deferred/workqueue.hpp"
#include "core/kernel/net/rtnl.hpp"
#include "core/rdma/cma/clients.hpp"
#include "core/rdma/cma/id.hpp"

namespace verbsim::rdma::cma {
namespace {

constexpr unsigned short ethernet_hardware = 1;

/// The GID on this port that stands for the id's source address, with a reference; or null.
const ib_gid_attr* source_gid(Id& id, ib_device& device, u32 port) {
    const ib_gid_attr* gid = nullptr;
    if (rdma_protocol_iwarp(&device, port)) {
        gid = rdma_get_gid_attr(&device, port, 0);
        if (IS_ERR(gid)) {
            return nullptr;
        }
        rcu_read_lock();
        const net_device* interface = rdma_read_gid_attr_ndev_rcu(gid);
        const bool matches = !IS_ERR(interface) && interface->ifindex == id.link().bound_dev_if;
        rcu_read_unlock();
        if (!matches) {
            rdma_put_gid_attr(std::exchange(gid, nullptr));
        }
    } else if (rdma_protocol_roce(&device, port)) {
        if (net_device* interface = dev_get_by_index(id.link().net, id.link().bound_dev_if)) {
            const ib_gid wanted = id.source().gid();
            gid = rdma_find_gid_by_port(&device, &wanted, default_gid_type(device, port), port, interface);
            dev_put(interface);
        }
    }
    return IS_ERR(gid) ? nullptr : gid;
}

bool try_attach(Id& id, Device& device) {
    for (u32 port = rdma_start_port(device.device); port <= rdma_end_port(device.device); ++port) {
        if (const ib_gid_attr* gid = source_gid(id, *device.device, port)) {
            id.link().sgid_attr = gid;
            attach(id, device, port);
            return true;
        }
    }
    return false;
}

std::pair<Device*, u32> first_active_port() {
    for (Device* device : globals().devices) {
        for (u32 port = rdma_start_port(device->device); port <= rdma_end_port(device->device); ++port) {
            ib_port_state state{};
            if (ib_get_cached_port_state(device->device, port, &state) == 0 && state == IB_PORT_ACTIVE) {
                return {device, port};
            }
        }
    }
    return {globals().devices.front(), 1};
}

/// Drops the caller's reference.
[[gnu::noinline]] void cma_send_device_removal_put(Id& id) {
    mutex_lock(&id.handler_mutex);
    State state{};
    {
        const SpinlockIrqsaveGuard held(id.lock);
        state = id.state;
        if (!is_dying(state)) {
            std::atomic_ref(id.state).store(State::device_removal);
        }
    }
    rdma_cm_event event = blank_event(RDMA_CM_EVENT_DEVICE_REMOVAL);
    const Call call = kernel::call_into("rdma_cm_event_handler", id.event_handler);
    // The consumer of a wildcard listener hears nothing: only the hidden id on this device goes.
    if (!is_dying(state) && (id.wildcard != nullptr || cma_cm_event_handler(id, event) != 0)) {
        id.users.put();
        mutex_unlock(&id.handler_mutex);
        finish_destroying(id, state, call);
        return;
    }
    mutex_unlock(&id.handler_mutex);
    cancel_operation(id, state);
    id.users.put();
}

/// With a reference, or null.
Id* take_bound_id(Device& device) {
    const MutexGuard held(globals().lock);
    if (device.ids.empty()) {
        return nullptr;
    }
    Id* id = device.ids.front();
    device.ids.erase(device.ids.begin());
    if (id->wildcard != nullptr) {
        std::erase(id->wildcard->per_device, id);
    }
    id->users.get();
    return id;
}

[[gnu::noinline]] void cma_process_remove(Device& device) {
    while (Id* id = take_bound_id(device)) {
        cma_send_device_removal_put(*id);
    }
    device.users.put_and_wait();
    device.~Device();
    kfree(&device);
}

int cma_add_one(ib_device* ib_device) {
    if (!verbsim_port_has(ib_device, rdma_start_port(ib_device), RDMA_CORE_CAP_IB_CM | RDMA_CORE_CAP_IW_CM)) {
        return -EOPNOTSUPP;
    }
    Globals& all = globals();
    Device& device = *new (kmalloc(sizeof(Device), GFP_KERNEL)) Device{ib_device};
    ib_set_client_data(ib_device, &all.client, &device);
    int error = 0;
    {
        const MutexGuard held(all.lock);
        for (Id* wildcard : all.wildcard_listeners) {
            error = error != 0 ? error : listen_on_device(*wildcard, device);
        }
        if (error == 0) {
            all.devices.push_back(&device);
            return 0;
        }
    }
    cma_process_remove(device);
    return error;
}

void cma_remove_one(ib_device* /*device*/, void* data) {
    auto* device = static_cast<Device*>(data);
    {
        const MutexGuard held(globals().lock);
        std::erase(globals().devices, device);
    }
    cma_process_remove(*device);
}

}  // namespace

Globals::Globals()
    : queue(kernel::make_permanent_queue("rdma_cm", WQ_UNBOUND | __WQ_ORDERED | WQ_MEM_RECLAIM, 1)),
      client{.name = "cma", .add = cma_add_one, .remove = cma_remove_one} {
    check::init_lock(lock.dep_map, "lock", &keys.global, LD_WAIT_SLEEP);
    // As it starts, Linux's rdma_cm tells lockdep that this lock nests inside RTNL.
    if (engine::in_task() && check::held_count() == 0) {
        const Call call = caller("cma_init");
        check::acquire(kernel::rtnl_lock_map(), {}, call);
        check::acquire(lock.dep_map, {}, call);
        check::release(lock.dep_map, call);
        check::release(kernel::rtnl_lock_map(), call);
    }
}

arena::Vector<ib_client*> first_clients() {
    arena::Vector<ib_client*> clients{&cm::client(), &globals().client};
    for (u32 index = 0; index < clients.size(); ++index) {
        clients[index]->client_id = index;
        clients[index]->uses = {{1}};
    }
    return clients;
}

ib_gid_type default_gid_type(const ib_device& device, u32 port) {
    if (verbsim_port_has(&device, port, RDMA_CORE_CAP_PROT_ROCE_UDP_ENCAP)) {
        return IB_GID_TYPE_ROCE_UDP_ENCAP;
    }
    return rdma_protocol_roce(&device, port) ? IB_GID_TYPE_ROCE : IB_GID_TYPE_IB;
}

void attach(Id& id, Device& device, u32 port) {
    device.users.get();
    device.ids.push_back(&id);
    id.bound_device = &device;
    id.device = device.device;
    id.port_num = port;
    id.link().transport = rdma_node_get_transport(device.device->node_type);
}

int attach_by_source(Id& id, Device* only) {
    if (id.ps == RDMA_PS_IPOIB) {
        return -EINVAL;
    }
    const MutexGuard held(globals().lock);
    const auto& devices = globals().devices;
    const bool attached = only != nullptr ? try_attach(id, *only)
                                          : std::any_of(devices.begin(), devices.end(),
                                                        [&](Device* device) { return try_attach(id, *device); });
    return attached ? 0 : -ENODEV;
}

int attach_for_loopback(Id& id) {
    const MutexGuard held(globals().lock);
    if (globals().devices.empty()) {
        return -ENODEV;
    }
    const auto [device, port] = first_active_port();
    ib_gid gid{};
    u16 pkey = 0;
    int error = rdma_query_gid(device->device, port, 0, &gid);
    error = error != 0 ? error : ib_get_cached_pkey(device->device, port, 0, &pkey);
    if (error != 0) {
        return error;
    }
    id.link().dev_type = ethernet_hardware;
    std::memcpy(id.link().src_dev_addr, gid.raw, sizeof(gid));
    if (id.source().family() == AF_INET) {
        id.source().v4.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    } else {
        id.source().v6.sin6_addr = IN6ADDR_LOOPBACK_INIT;
    }
    attach(id, *device, port);
    track(id);
    return 0;
}

void detach(Id& id) {
    const MutexGuard held(globals().lock);
    Device& device = *std::exchange(id.bound_device, nullptr);
    std::erase(device.ids, &id);
    id.device = nullptr;
    if (id.link().sgid_attr != nullptr) {
        rdma_put_gid_attr(std::exchange(id.link().sgid_attr, nullptr));
    }
    device.users.put();
}

}  // namespace verbsim::rdma::cma
