// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <array>

#include "core/base/guard.hpp"
#include "core/kernel/memory/holders.hpp"
#include "core/kernel/named_locks.hpp"
#include "core/rdma/cma/clients.hpp"
#include "core/rdma/device.hpp"

struct rdma_restrack_root {
    std::array<u32, RDMA_RESTRACK_MAX> next_ids;
};

/// What device.cpp, client.cpp, port.cpp, the caches and restrack share.
///
/// The locks nest as in a running Linux 6.12:
///
///     link_ops_rwsem, unregistration_lock
///       devices_rwsem
///         clients_rwsem
///           client_data_rwsem
///     rtnl_mutex or devices_rwsem
///       a GID table's lock
///         its rwlock, event_handler_rwsem, netdev_lock
///
/// They are there for what they make others wait for. The vectors below are kept whole by `Registry::guard`.
namespace verbsim::rdma {

/// A client's place on a device, from just before its `add` until just after its `remove`.
struct Binding {
    ib_client* client;
    void* data = nullptr;
    /// `add` has succeeded and `remove` has not begun.
    bool live = false;
};

/// The core's own part of a device, from its allocation to its release.
struct DeviceState {
    ib_device* device;
    /// It has a name and an index, which it keeps until `ib_dealloc_device`.
    bool named = false;
    /// New clients are added to it.
    bool registered = false;
    bool follows_addresses = false;
    bool deallocated = false;
    /// Objects were still on it when it was deallocated.
    bool left_objects = false;
    arena::Vector<Binding> bindings = {};
    arena::Vector<ib_event_handler*> event_handlers = {};
    kernel::Holders holders = {};
    rdma_restrack_root resources = {};
    /// Its `driver_id` only tells processes which provider to use. The driver of that id must not take it for its own.
    bool borrows_driver_id = false;

    [[nodiscard]] bool belongs_to(rdma_driver_id driver) const {
        return (borrows_driver_id ? RDMA_DRIVER_UNKNOWN : device->ops.driver_id) == driver;
    }
};

struct Registry {
    unsigned guard = 0;
    /// Named ones are in order of index.
    arena::Vector<DeviceState*> devices;
    u32 next_index = 0;
    /// By `client_id`, with nulls for those that have left.
    arena::Vector<ib_client*> clients = cma::first_clients();
    /// Inside `ib_unregister_client`: they are added to no more devices.
    arena::Vector<ib_client*> leaving_clients;
    arena::Vector<const rdma_link_ops*> links;

    /// Guards names and `registered`.
    kernel::NamedRwsem devices_lock{"devices_rwsem"};
    kernel::NamedRwsem clients_lock{"clients_rwsem"};
    kernel::NamedRwsem links_lock{"link_ops_rwsem"};
    kernel::NamedRwsem namespaces_lock{"rdma_nets_rwsem"};
    kernel::NamedSpinlock netdev_hash_lock{"ndev_hash_lock"};

    struct Keys {
        lock_class_key event_handlers, qp_open_list, client_data, unregistration, cache, cq_pools, subdevices,
            compat_devices, unregistration_work, netdev, pkey_list, gid_table, gid_entries, cache_event, other_event;
    } keys{};
};

inline Registry& registry() {
    return arena::part<Registry>();
}

/// Ends the run with a finding if the device has been freed, or never came from `ib_alloc_device`.
DeviceState& state_of(const ib_device* device, Call call);

bool was_released(const ib_device* device);
/// `ib_device_put` on behalf of a caller.
void put_reference(ib_device& device, Call call);

/// Both need `devices_lock`.
ib_device* device_named(const char* name);
void set_device_name(ib_device& device, const char* name);

/// The states of the devices for which `flag` is set.
arena::Vector<DeviceState*> devices_with(bool DeviceState::*flag);

/// Ends the run with a finding if the driver lacks an op that Linux calls without looking.
void expect_op(bool present, const char* name, Call call);

workqueue_struct* unregistration_queue();
workqueue_struct* gid_queue();

// client.cpp
/// Under `devices_lock`.
void add_clients(DeviceState& state);
void remove_clients(DeviceState& state);
void tell_clients_of_name(DeviceState& state);

// port.cpp
int set_up_ports(ib_device& device, Call call);
void drop_netdevs(ib_device& device);

// cache.cpp
int set_up_caches(DeviceState& state);
/// Reads a port's attributes and tables from the driver again.
int refresh_cache(ib_device& device, u32 port, bool gids, bool pkeys);
void empty_caches(DeviceState& state);
void free_caches(DeviceState& state);

// event.cpp
void tell_event_handlers(ib_event event);

// restrack.cpp
/// Reports the objects that are still on the device, and says whether there were any.
bool report_resources_left(const ib_device& device);

}  // namespace verbsim::rdma
