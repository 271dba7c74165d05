// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// A mock device's life, its events and its protection domains.
#include <algorithm>
#include <bit>

#include "core/kernel/errno.hpp"
#include "core/kernel/net/netdev.hpp"
#include "core/rdma/registry.hpp"
#include "drivers/devices.hpp"
#include "drivers/iwarp/iwarp.hpp"
#include "drivers/mock/objects.hpp"
#include "drivers/user/abi.hpp"

namespace verbsim::drivers::mock {
namespace {

void on_completion(void* /*driver*/, void* cq) {
    static_cast<CompletionState*>(cq)->interrupt.raise();
}

void on_event(void* context, ib_event_type type, void* object) {
    auto& driver = *static_cast<Driver*>(context);
    driver.events.push() = {type, type == IB_EVENT_CQ_ERR ? static_cast<CompletionState*>(object)->cq : object};
    driver.event_interrupt.raise();
}

void deliver(ib_device& device, Driver::Event raised) {
    ib_event event{.device = &device, .element = {}, .event = raised.type};
    if (raised.type == IB_EVENT_CQ_ERR) {
        ib_cq* cq = event.element.cq = static_cast<ib_cq*>(raised.object);
        if (cq->event_handler != nullptr) {
            cq->event_handler(&event, cq->cq_context);
        }
    } else if (raised.type == IB_EVENT_SRQ_LIMIT_REACHED) {
        ib_srq* srq = event.element.srq = static_cast<ib_srq*>(raised.object);
        if (srq->event_handler != nullptr) {
            srq->event_handler(&event, srq->srq_context);
        }
    } else {
        ib_qp* qp = event.element.qp = static_cast<ib_qp*>(raised.object);
        if (qp->event_handler != nullptr) {
            qp->event_handler(&event, qp->qp_context);
        }
    }
}

void handle_events(void* context) {
    auto& driver = *static_cast<Driver*>(context);
    Guard held(driver.adapter.guard);
    while (!driver.events.empty()) {
        const Driver::Event event = driver.events.front();
        driver.events.pop();
        held.unlock();
        deliver(driver.device, event);
        engine::switch_point(engine::Action::write, transport::switch_object(), {"the interrupt", 0});
        held.lock();
    }
}

/// Whether the port went up or down.
bool follow_interface(Driver& driver) {
    const AdapterLock lock(driver.adapter, module_call("the netdevice notifier"));
    driver.adapter.active_mtu = static_cast<std::uint32_t>(ib_mtu_enum_to_int(active_mtu_of(driver)));
    const bool active = kernel::passes_traffic(&driver.netdev);
    driver.adapter.counters.link_losses += driver.port_active && !active ? 1 : 0;
    return std::exchange(driver.port_active, active) != active;
}

int on_netdev_event(notifier_block* block, unsigned long command, void* information) {
    auto& driver = *reinterpret_cast<Driver*>(block);
    // Like rxe and siw, the device goes with its interface.
    if (command == NETDEV_UNREGISTER && static_cast<netdev_notifier_info*>(information)->dev == &driver.netdev &&
        ib_device_try_get(&driver.device)) {
        ib_unregister_device_queued(&driver.device);
        ib_device_put(&driver.device);
    }
    const bool matters =
        command == NETDEV_UP || command == NETDEV_DOWN || command == NETDEV_CHANGE || command == NETDEV_CHANGEMTU;
    if (matters && static_cast<netdev_notifier_info*>(information)->dev == &driver.netdev && follow_interface(driver) &&
        ib_device_try_get(&driver.device)) {
        ib_event event{.device = &driver.device,
                       .element = {},
                       .event = driver.port_active ? IB_EVENT_PORT_ACTIVE : IB_EVENT_PORT_ERR};
        event.element.port_num = only_port;
        ib_dispatch_event(&event);
        ib_device_put(&driver.device);
    }
    return NOTIFY_DONE;
}

int alloc_pd(ib_pd* pd, ib_udata* /*udata*/) {
    Driver& driver = driver_of(pd->device);
    const AdapterLock lock(driver.adapter, module_call("ib_alloc_pd"));
    return admit(driver.census.pd, driver.adapter.traits.limits.max_pd) ? 0 : -ENOMEM;
}

int dealloc_pd(ib_pd* pd, ib_udata* /*udata*/) {
    Driver& driver = driver_of(pd->device);
    const AdapterLock lock(driver.adapter, module_call("ib_dealloc_pd"));
    --driver.census.pd;
    return 0;
}

/// The clients are gone.
void dealloc_driver(ib_device* device) {
    Driver& driver = driver_of(device);
    const Call call = module_call("ib_unregister_device");
    unregister_netdevice_notifier(&driver.notifier);
    driver.adapter.stop(call);
    AdapterLock lock(driver.adapter, call);
    driver.event_interrupt.quiesce(lock, call);
}

/// The EUI-64 of a MAC address.
__be64 guid_of(const net_device& netdev) {
    const unsigned char* mac = netdev.dev_addr;
    return std::bit_cast<__be64>(std::array<std::uint8_t, 8>{static_cast<std::uint8_t>(mac[0] ^ 2U), mac[1], mac[2],
                                                             0xff, 0xfe, mac[3], mac[4], mac[5]});
}

void describe(ib_device& device, const Driver& driver) {
    const Traits& traits = driver.adapter.traits;
    const bool iwarp = traits.transport == Transport::iwarp;
    device.node_type = iwarp ? RDMA_NODE_RNIC : RDMA_NODE_IB_CA;
    device.node_guid = guid_of(driver.netdev);
    device.phys_port_cnt = 1;
    device.num_comp_vectors = static_cast<int>(traits.limits.num_comp_vectors);
    std::string_view(iwarp ? "verbsim iWARP" : "verbsim RoCE").copy(device.node_desc, sizeof(device.node_desc));

    ib_device_ops ops{};
    ops.dealloc_driver = dealloc_driver;
    ops.alloc_pd = alloc_pd;
    ops.dealloc_pd = dealloc_pd;
    ops.size_ib_pd = sizeof(ib_pd);
    for (const auto add : {add_query_ops, add_ah_ops, add_cq_ops, add_qp_ops, add_post_ops, add_drain_ops, add_srq_ops,
                           add_mr_ops, add_counter_ops}) {
        add(ops, traits);
    }
    user::describe(device, traits, ops);
    rdma::state_of(&device, module_call("add_device")).borrows_driver_id = true;
    if (iwarp) {
        iwarp::describe(device, driver, ops);
    }
    ib_set_device_ops(&device, &ops);
}

}  // namespace

Driver::Driver(const Traits& traits, net_device& netdev, ib_device& device)
    : device(device),
      netdev(netdev),
      adapter(traits, netdev, {this, on_completion, on_event}, transport::machine_group()),
      event_interrupt("event interrupt", adapter.guard, handle_events, this) {
    notifier.notifier_call = on_netdev_event;
}

void Driver::forget_events(Guard& held, const void* object, Call call) {
    events.erase_if([&](const Event& event) { return event.object == object; });
    event_interrupt.synchronize(held, call);
}

std::uint32_t queue_depth(const Traits& traits, std::uint32_t asked) {
    return traits.quirks.round_up_queues ? std::bit_ceil(asked + 1) - 1 : asked;
}

}  // namespace verbsim::drivers::mock

namespace verbsim::drivers {

ib_device* add_device(const Traits& traits, std::string_view name, net_device& netdev) {
    std::array<char, IB_DEVICE_NAME_MAX> terminated{};
    if (name.size() >= terminated.size()) {
        return ERR_PTR<ib_device>(-EINVAL);
    }
    name.copy(terminated.data(), name.size());
    ib_device* device = _ib_alloc_device(sizeof(mock::Device));
    if (device == nullptr) {
        return ERR_PTR<ib_device>(-ENOMEM);
    }
    mock::Driver& driver = *arena::create<mock::Driver>(traits, netdev, *device);
    mock::as<mock::Device>(device).driver = &driver;
    mock::describe(*device, driver);
    driver.adapter.start(mock::module_call("add_device"));
    register_netdevice_notifier(&driver.notifier);
    device->dev.dma_mask = &driver.dma_mask;
    device->dev.coherent_dma_mask = driver.dma_mask;
    device->dev.dma_parms = &driver.dma_limits;
    mock::follow_interface(driver);

    // A module may unplug the device. This reference keeps it in memory until `remove_device`.
    get_device(&device->dev);
    int error = ib_device_set_netdev(device, &netdev, mock::only_port);
    if (error == 0) {
        error = ib_register_device(device, terminated.data(), traits.quirks.virtual_dma ? nullptr : &device->dev);
    }
    if (error != 0) {
        ib_dealloc_device(device);
        put_device(&device->dev);
        arena::destroy(&driver);
        return ERR_PTR<ib_device>(error);
    }
    return device;
}

void remove_device(ib_device& device) {
    mock::Driver& driver = mock::driver_of(&device);
    ib_unregister_device(&device);
    put_device(&device.dev);
    // Objects that a consumer has leaked still lead here.
    if (driver.census == mock::Census{}) {
        arena::destroy(&driver);
    }
}

}  // namespace verbsim::drivers
