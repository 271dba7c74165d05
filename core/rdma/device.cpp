// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/// A device's life: allocation, registration, unregistration and release.
#include <fmt/core.h>

#include <algorithm>
#include <cstddef>
#include <cstring>

#include "core/abi/printk.h"
#include "core/abi/rcu.h"
#include "core/base/export.hpp"
#include "core/check/gaps.hpp"
#include "core/check/memory.hpp"
#include "core/check/report.hpp"
#include "core/kernel/errno.hpp"
#include "core/kernel/faults.hpp"
#include "core/kernel/lib/format.hpp"
#include "core/kernel/slab.hpp"
#include "core/rdma/leaf_locks.hpp"
#include "core/rdma/registry.hpp"
#include "core/rdma/stats.hpp"

namespace verbsim::rdma {
namespace {

/// The uverbs commands that need nothing of a driver but the ops behind them.
constexpr u64 default_commands() {
    u64 mask = 0;
    for (const unsigned command : {0,  1,  2,  3,  4,  5,  8,  9,  11, 13, 14, 16, 17, 18, 19,
                                   20, 24, 25, 26, 27, 30, 31, 32, 33, 34, 35, 37, 38, 39, 40}) {
        mask |= u64{1} << command;
    }
    return mask;
}

ib_device& device_around(void* member, std::size_t offset) {
    return *reinterpret_cast<ib_device*>(static_cast<std::byte*>(member) - offset);
}

void warn(const char* text, Call call) {
    check::report(Kind::warning, fmt::format("{}() {}.", call.function, text), call);
}

void set_flag(DeviceState& state, bool DeviceState::*flag, bool value) {
    pass_through(LeafLock::devices);
    const Guard guard(registry().guard);
    state.*flag = value;
}

/// The first op that kernel consumers count on and that the driver lacks, or null.
const char* missing_op(const ib_device_ops& ops) {
    const std::initializer_list<std::pair<bool, const char*>> mandatory{
        {ops.query_device != nullptr, "query_device"},
        {ops.query_port != nullptr, "query_port"},
        {ops.get_port_immutable != nullptr, "get_port_immutable"},
        {ops.alloc_pd != nullptr, "alloc_pd"},
        {ops.dealloc_pd != nullptr, "dealloc_pd"},
        {ops.get_dma_mr != nullptr, "get_dma_mr"},
        {ops.reg_user_mr != nullptr, "reg_user_mr"},
        {ops.dereg_mr != nullptr, "dereg_mr"},
        {ops.create_cq != nullptr, "create_cq"},
        {ops.destroy_cq != nullptr, "destroy_cq"},
        {ops.poll_cq != nullptr, "poll_cq"},
        {ops.req_notify_cq != nullptr, "req_notify_cq"},
        {ops.create_qp != nullptr, "create_qp"},
        {ops.modify_qp != nullptr, "modify_qp"},
        {ops.destroy_qp != nullptr, "destroy_qp"},
        {ops.post_send != nullptr, "post_send"},
        {ops.post_recv != nullptr, "post_recv"},
    };
    for (const auto& [present, name] : mandatory) {
        if (!present) {
            return name;
        }
    }
    return nullptr;
}

/// A name with a `%d` gets the lowest number that is free.
int take_name(DeviceState& state, const char* pattern) {
    Registry& all = registry();
    std::array<char, IB_DEVICE_NAME_MAX> name{};
    std::array<char, IB_DEVICE_NAME_MAX> previous{};
    bool taken = false;
    down_write(&all.devices_lock);
    for (int number = 0; number == 0 || (taken && name != previous); ++number) {
        previous = name;
        scnprintf(name.data(), name.size(), pattern, number);
        taken = device_named(name.data()) != nullptr;
    }
    if (!taken) {
        might_alloc(GFP_KERNEL);
        set_device_name(*state.device, name.data());
        const Guard guard(all.guard);
        state.device->index = all.next_index++;
        state.named = true;
        std::erase(all.devices, &state);
        all.devices.push_back(&state);
    }
    up_write(&all.devices_lock);
    return taken ? -ENFILE : 0;
}

int learn_attributes(ib_device& device, Call call) {
    const char* missing = missing_op(device.ops);
    device.kverbs_provider = missing == nullptr ? 1 : 0;
    if (missing != nullptr) {
        printk("\0017%s: has no %s op, so it is not offered to kernel consumers\n", device.name, missing);
    }
    if (const int error = set_up_ports(device, call); error != 0) {
        return error;
    }
    expect_op(device.ops.query_device != nullptr, "query_device", call);
    ib_udata nothing{};
    device.attrs = {};
    return device.ops.query_device(&device, &device.attrs, &nothing);
}

/// Leaves the caller a reference beside that of the registration, also when it fails.
int enable(DeviceState& state) {
    ib_device& device = *state.device;
    rw_semaphore* lock = &registry().devices_lock;
    refcount_set(&device.refcount, 2);
    down_write(lock);
    set_flag(state, &DeviceState::registered, true);
    downgrade_write(lock);
    const int error = device.ops.enable_driver != nullptr ? device.ops.enable_driver(&device) : 0;
    if (error == 0) {
        add_clients(state);
        // Linux now shows the device in the other network namespaces.
        down_read(&registry().namespaces_lock);
        up_read(&registry().namespaces_lock);
    }
    up_read(lock);
    return error;
}

void deallocate(ib_device& device, Call call) {
    DeviceState& state = state_of(&device, call);
    if (refcount_read(&device.refcount) != 0) {
        check::report_fatal(Kind::warning, "ib_dealloc_device() is given a device that is still registered.", call);
    }
    state.deallocated = true;
    if (device.ops.dealloc_driver != nullptr) {
        device.ops.dealloc_driver(&device);
    }
    down_write(&registry().devices_lock);
    set_flag(state, &DeviceState::named, false);
    up_write(&registry().devices_lock);
    drop_netdevs(device);
    state.left_objects = report_resources_left(device);
    device.res = nullptr;
    put_device(&device.dev);
}

/// The caller keeps the memory with a reference to `device.dev`. Of several callers at once one does the work, and
/// the others wait for it.
void unregister(ib_device& device, bool may_deallocate, Call call) {
    DeviceState& state = state_of(&device, call);
    // Linux first unregisters the sub-devices.
    mutex_lock(&device.subdev_lock);
    mutex_unlock(&device.subdev_lock);
    mutex_lock(&device.unregistration_lock);
    if (refcount_read(&device.refcount) != 0) {
        down_write(&registry().devices_lock);
        set_flag(state, &DeviceState::registered, false);
        up_write(&registry().devices_lock);
        remove_clients(state);
        ib_cq_pool_cleanup(&device);
        ib_device_put(&device);
        wait_for_completion(&device.unreg_completion);

        check::deactivate(&device.refcount);
        drop_netdevs(device);
        free_stats(device);
        // For the event that tells user space.
        might_alloc(GFP_KERNEL);
        device_del(&device.dev);
        empty_caches(state);
        if (may_deallocate && device.ops.dealloc_driver != nullptr) {
            deallocate(device, call);
        }
    }
    mutex_unlock(&device.unregistration_lock);
}

void unregister_from_queue(work_struct* work) {
    ib_device& device = device_around(work, offsetof(ib_device, unregistration_work));
    unregister(device, true, caller("ib_unregister_device_queued"));
    put_device(&device.dev);
}

void expect_dealloc_driver(const ib_device& device, Call call) {
    if (device.ops.dealloc_driver == nullptr) {
        warn("is only for a driver that has a dealloc_driver op", call);
    }
}

void free_memory(rcu_head* head) {
    ib_device& device = device_around(head, offsetof(ib_device, rcu_head));
    kfree(device.port_data);
    kfree(&device);
}

void release(struct device* embedded) {
    ib_device& device = device_around(embedded, offsetof(ib_device, dev));
    DeviceState& state = state_of(&device, caller("put_device"));
    if (!state.deallocated) {
        check::report_fatal(Kind::refcount, "The last reference to an RDMA device goes before ib_dealloc_device().",
                            caller("put_device"));
    }
    free_caches(state);
    std::for_each(state.event_handlers.begin(), state.event_handlers.end(), check::deactivate);
    {
        const Guard guard(registry().guard);
        std::erase(registry().devices, &state);
    }
    arena::destroy(&state);
    call_rcu(&device.rcu_head, free_memory);
}

void initialise(ib_device& device) {
    Registry::Keys& keys = registry().keys;
    const auto make_empty = [](list_head& list) { list = {&list, &list}; };
    device_initialize(&device.dev);
    device.dev.release = release;
    device.dev.groups = device.groups;
    __init_rwsem(&device.event_handler_rwsem, "&device->event_handler_rwsem", &keys.event_handlers);
    __init_rwsem(&device.client_data_rwsem, "&device->client_data_rwsem", &keys.client_data);
    __mutex_init(&device.unregistration_lock, "&device->unregistration_lock", &keys.unregistration);
    __mutex_init(&device.compat_devs_mutex, "&device->compat_devs_mutex", &keys.compat_devices);
    __mutex_init(&device.subdev_lock, "&device->subdev_lock", &keys.subdevices);
    __spin_lock_init(&device.qp_open_list_lock, "&device->qp_open_list_lock", &keys.qp_open_list);
    __spin_lock_init(&device.cq_pools_lock, "&device->cq_pools_lock", &keys.cq_pools);
    __rwlock_init(&device.cache_lock, "&device->cache_lock", &keys.cache);
    __init_work_key(&device.unregistration_work, unregister_from_queue,
                    "(work_completion)(&device->unregistration_work)", &keys.unregistration_work);
    std::for_each(std::begin(device.cq_pools), std::end(device.cq_pools), make_empty);
    make_empty(device.event_handler_list);
    make_empty(device.subdev_list_head);
    make_empty(device.subdev_list);
    device.uverbs_cmd_mask = default_commands();
}

}  // namespace

extern "C" {

ib_device* _ib_alloc_device(size_t size) {
    const Call call = caller("ib_alloc_device");
    if (size < sizeof(ib_device)) {
        warn("is asked for less than a struct ib_device", call);
        return nullptr;
    }
    auto* device = static_cast<ib_device*>(kernel::try_allocate(size, GFP_KERNEL | __GFP_ZERO, call));
    if (device == nullptr) {
        return nullptr;
    }
    initialise(*device);
    auto* state = arena::create<DeviceState>(device);
    device->res = &state->resources;
    const Guard guard(registry().guard);
    registry().devices.push_back(state);
    return device;
}

void ib_dealloc_device(ib_device* device) {
    const Call call = caller();
    if (was_released(device) || state_of(device, call).deallocated) {
        check::report(Kind::double_free,
                      "ib_dealloc_device() is given a device that has been deallocated already. If a driver has a "
                      "dealloc_driver op, ib_unregister_device() does that itself.",
                      call);
        return;
    }
    deallocate(*device, call);
}

void ib_set_device_ops(ib_device* device, const ib_device_ops* ops) {
    const Call call = caller();
    check::use(device, call);
    ib_device_ops& own = device->ops;
    const auto adopt = [&](auto& current, auto offered, const char* conflict) {
        using Value = decltype(offered);
        if (offered != Value{} && current != Value{} && current != offered) {
            warn(conflict, call);
        }
        current = offered != Value{} ? offered : current;
    };
    adopt(own.driver_id, ops->driver_id, "changes the device's driver_id");
    adopt(own.owner, ops->owner, "changes the device's owner");
    own.uverbs_abi_ver = ops->uverbs_abi_ver != 0 ? ops->uverbs_abi_ver : own.uverbs_abi_ver;
    own.uverbs_no_driver_id_binding |= ops->uverbs_no_driver_id_binding;

    // The first table to set an op or a size wins.
    for (std::size_t offset = offsetof(ib_device_ops, device_group); offset < sizeof(own); offset += sizeof(u64)) {
        std::byte* slot = reinterpret_cast<std::byte*>(&own) + offset;
        if (std::all_of(slot, slot + sizeof(u64), [](std::byte part) { return part == std::byte{}; })) {
            std::memcpy(slot, reinterpret_cast<const std::byte*>(ops) + offset, sizeof(u64));
        }
    }
}

int ib_register_device(ib_device* device, const char* name, struct device* dma_device) {
    const Call call = caller();
    DeviceState& state = state_of(device, call);
    if (state.registered) {
        warn("is given a device that is registered already", call);
        return -ENFILE;
    }
    check::note_own_device(call.site);
    if (kernel::faults::strikes(kernel::faults::Type::setup, call)) {
        return -ENOMEM;
    }
    if (const int error = take_name(state, name); error != 0) {
        return error;
    }
    if (dma_device != nullptr && dma_device->dma_parms == nullptr) {
        warn("is given a DMA device that has no dma_parms", call);
    }
    device->dma_device = dma_device;
    int error = learn_attributes(*device, call);
    error = error != 0 ? error : set_up_caches(state);
    if (error != 0) {
        return error;
    }
    error = set_up_stats(*device, call);
    error = error != 0 ? error : device_add(&device->dev);
    if (error != 0) {
        free_stats(*device);
        empty_caches(state);
        return error;
    }
    check::activate(&device->refcount, "a registered RDMA device",
                    reinterpret_cast<const void*>(device->ops.query_device), call);
    error = enable(state);
    ib_device_put(device);
    if (error != 0) {
        // After a failure the device is still the driver's to deallocate.
        unregister(*device, false, call);
    }
    return error;
}

void ib_unregister_device(ib_device* device) {
    const Call call = caller();
    state_of(device, call);
    get_device(&device->dev);
    unregister(*device, true, call);
    put_device(&device->dev);
}

void ib_unregister_device_and_put(ib_device* device) {
    const Call call = caller();
    state_of(device, call);
    expect_dealloc_driver(*device, call);
    get_device(&device->dev);
    put_reference(*device, call);
    unregister(*device, true, call);
    put_device(&device->dev);
}

void ib_unregister_device_queued(ib_device* device) {
    const Call call = caller();
    state_of(device, call);
    if (refcount_read(&device->refcount) == 0) {
        warn("is given a device that is not registered", call);
    }
    expect_dealloc_driver(*device, call);
    get_device(&device->dev);
    if (!queue_work(unregistration_queue(), &device->unregistration_work)) {
        put_device(&device->dev);
    }
}

void ib_unregister_driver(rdma_driver_id driver) {
    const Call call = caller();
    rw_semaphore* lock = &registry().devices_lock;
    for (u32 first_index = 0;;) {
        down_read(lock);
        ib_device* device = nullptr;
        for (const DeviceState* state : devices_with(&DeviceState::named)) {
            if (device == nullptr && state->device->index >= first_index && state->belongs_to(driver)) {
                device = state->device;
            }
        }
        if (device == nullptr) {
            up_read(lock);
            return;
        }
        get_device(&device->dev);
        up_read(lock);
        first_index = device->index + 1;
        expect_dealloc_driver(*device, call);
        unregister(*device, true, call);
        put_device(&device->dev);
    }
}

void ib_get_device_fw_str(ib_device* device, char* text) {
    check::use(device, caller());
    if (device->ops.get_dev_fw_str != nullptr) {
        device->ops.get_dev_fw_str(device, text);
    } else {
        *text = '\0';
    }
}

int ib_modify_device(ib_device* device, int mask, ib_device_modify* modify) {
    check::use(device, caller());
    return device->ops.modify_device != nullptr ? device->ops.modify_device(device, mask, modify) : -EOPNOTSUPP;
}

}  // extern "C"

VERBSIM_EXPORT(_ib_alloc_device);
VERBSIM_EXPORT(ib_dealloc_device);
VERBSIM_EXPORT(ib_set_device_ops);
VERBSIM_EXPORT(ib_register_device);
VERBSIM_EXPORT(ib_unregister_device);
VERBSIM_EXPORT(ib_unregister_device_and_put);
VERBSIM_EXPORT(ib_unregister_device_queued);
VERBSIM_EXPORT(ib_unregister_driver);
VERBSIM_EXPORT(ib_get_device_fw_str);
VERBSIM_EXPORT(ib_modify_device);

}  // namespace verbsim::rdma
