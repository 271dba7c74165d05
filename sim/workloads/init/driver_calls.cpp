// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/workloads/init/driver_calls.hpp"

#include <algorithm>

#include "core/base/export.hpp"
#include "core/kernel/bus/pci.hpp"
#include "core/kernel/errno.hpp"
#include "core/kernel/net/netdev.hpp"
#include "core/rdma/device.hpp"
#include "core/rdma/lookup.hpp"
#include "core/rdma/registry.hpp"

namespace verbsim::sim {
namespace {

void each_builtin_device(void (*visit)(const verbsim_registered*, void*), void* context) {
    for (ib_device* device : rdma::registered_devices()) {
        const kernel::pci::Function* card =
            kernel::pci::function_above(device->dma_device != nullptr ? device->dma_device : device->dev.parent);
        verbsim_registered one{.device = device,
                               .code = reinterpret_cast<const void*>(device->ops.query_device),
                               .card = card != nullptr ? static_cast<int>(card->port) : -1,
                               .is_link = device->ops.dealloc_driver != nullptr ? 1 : 0};
        std::string_view(device->name).copy(one.name, sizeof(one.name) - 1);
        visit(&one, context);
    }
}

void each_builtin_link_type(void (*visit)(const verbsim_link_type*, void*), void* context) {
    for (const rdma_link_ops* type : rdma::link_types()) {
        const verbsim_link_type one{type->type, reinterpret_cast<const void*>(type->newlink)};
        visit(&one, context);
    }
}

int add_builtin_link(const char* type, const char* name, unsigned number) {
    const auto types = rdma::link_types();
    const auto found =
        std::ranges::find_if(types, [type](const rdma_link_ops* one) { return std::string_view(one->type) == type; });
    net_device* interface = kernel::ethernet(number);
    return interface != nullptr && found != types.end() ? rdma::add_link(**found, name, *interface) : -ENODEV;
}

int delete_builtin_link(const verbsim_registered* link) {
    ib_unregister_device(static_cast<ib_device*>(link->device));
    return 0;
}

constexpr verbsim_driver_calls builtin_driver_calls{
    each_builtin_device,
    each_builtin_link_type,
    add_builtin_link,
    delete_builtin_link,
    [](void* device, const char* name) { return rdma::rename_device(*static_cast<ib_device*>(device), name); },
    [] { return kernel::configure_new_interfaces() ? 1 : 0; },
    [] { flush_workqueue(rdma::gid_queue()); },
};

struct DriverCalls {
    const verbsim_driver_calls* calls = &builtin_driver_calls;
};

template <class Entry>
arena::Vector<Entry> collect(void (*for_each)(void (*)(const Entry*, void*), void*)) {
    arena::Vector<Entry> all;
    for_each([](const Entry* one, void* list) { static_cast<arena::Vector<Entry>*>(list)->push_back(*one); }, &all);
    return all;
}

}  // namespace

const verbsim_driver_calls& driver_calls() {
    return *arena::part<DriverCalls>().calls;
}

arena::Vector<verbsim_registered> registered_devices() {
    return collect(driver_calls().for_each_device);
}

arena::Vector<verbsim_link_type> registered_link_types() {
    return collect(driver_calls().for_each_link_type);
}

extern "C" void verbsim_register_driver_calls(const verbsim_driver_calls* calls) {
    arena::part<DriverCalls>().calls = calls;
}
VERBSIM_EXPORT(verbsim_register_driver_calls);

}  // namespace verbsim::sim
