// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "core/abi/rdma/iw_cm.h"
#include "core/abi/rdma/restrack.h"
#include "core/base/arena_containers.hpp"
#include "core/base/call.hpp"
#include "core/rdma/addr.hpp"
#include "core/rdma/cm/cm.hpp"
#include "core/rdma/cma/cma.hpp"

/// What the files of rdma_cm share. Locks nest in this order: a listener's `handler_mutex`, a new id's, the global
/// `lock`, `qp_mutex`, an id's `lock`. Functions with the kernel's names are not inlined, so that a report's stacks
/// read like the kernel's.
namespace verbsim::rdma::cma {

using cm::Bytes;
using kernel::MutexGuard;
using kernel::SpinlockIrqsaveGuard;

struct Id;
struct Membership;

struct Device {
    ib_device* device;
    /// One for each id that is bound to it. Removal waits for them.
    cm::Users users;
    /// The bound ids that have not been told of a removal. The global lock guards it.
    arena::Vector<Id*> ids;
};

/// -1 stands for an option that has not been set.
struct Options {
    int tos = -1;
    int ack_timeout = -1;
    int min_rnr_timer = -1;
};

/// Linux's `rdma_id_private`.
struct Id : rdma_cm_id {
    struct Resource {
        rdma_restrack_entry entry;
        Id* id;
    };

    /// Held around each event, and by whoever must not race with one.
    struct mutex handler_mutex;
    /// Guards `qp` against its destruction, and `options`.
    struct mutex qp_mutex;
    /// Guards changes to `state`, `groups`, `reuse_address` and `family_only`.
    spinlock_t lock;
    cm::Users users;
    State state;
    /// The consumer has asked to have it destroyed, by a call or by its handler's result.
    std::atomic<bool> is_given_up;
    Resource resource;

    // The global lock guards changes to these four.
    Device* bound_device;
    /// Its key among the owners of ports, or 0.
    u64 service;
    /// A listener on a wildcard address has a hidden id on each device, which holds a reference to it.
    arena::Vector<Id*> per_device;
    Id* wildcard;

    // At most one of these three is set.
    cm::Endpoint* endpoint;
    iw_cm_id* iwarp_id;
    bool listens_on_roce;

    Options options;
    bool reuse_address;
    bool family_only;
    bool family_only_is_set;
    bool has_resolved_before;
    /// The last to act on it lacks CAP_NET_BIND_SERVICE.
    bool is_unprivileged;
    int backlog;
    u32 psn;
    u32 qkey;
    u32 qp_num;
    bool has_srq;
    rdma_ucm_ece ece;
    arena::Vector<Membership*> groups;

    IpAddress& source() { return IpAddress::in(route.addr.src_addr); }
    IpAddress& destination() { return IpAddress::in(route.addr.dst_addr); }
    rdma_dev_addr& link() { return route.addr.dev_addr; }
    [[nodiscard]] bool uses_ib_cm() const {
        return verbsim_port_has(device, port_num != 0 ? port_num : 1, RDMA_CORE_CAP_IB_CM);
    }
};

struct Globals {
    Globals();

    workqueue_struct* queue;
    ib_client client{};
    struct {
        lock_class_key global, handler, qp, id, address_work, route_work, join_work;
    } keys{};

    /// Guards all that follows.
    struct mutex lock {};
    arena::Vector<Device*> devices;
    arena::Vector<Id*> wildcard_listeners;
    /// By port space and port, which together are the service id. The latest to bind comes last.
    arena::Map<u64, arena::Vector<Id*>> port_owners;
};

inline Globals& globals() {
    return arena::part<Globals>();
}

inline u64 service_of(rdma_ucm_port_space space, u16 port) {
    return (static_cast<u64>(space) << 16U) + port;
}

// id.cpp

/// Null if the consumer has destroyed it already, which has then been reported.
Id* live_id(rdma_cm_id* id, Call call);
/// A consumer's private data, after a check that it may be read.
Bytes private_bytes(const void* data, std::size_t length, Call call);
/// A leak of it is blamed on `call`. A `parent` passes on its name.
Id& create_id(net* net, rdma_cm_event_handler handler, void* context, rdma_ucm_port_space space, ib_qp_type qp_type,
              Id* parent, Call call);
/// The id for a request that `listener` has received, with its `handler_mutex` held.
Id& create_child(Id& listener, rdma_ucm_port_space space, ib_qp_type qp_type);
/// Drops both ids' `handler_mutex`. Any `verdict` but 0 destroys the child, but not its transport's id, and is
/// returned.
int finish_request(Id& listener, Id& child, int verdict);
/// All zeroes, in both halves of its union.
rdma_cm_event blank_event(rdma_cm_event_type type = {}, int status = 0);
/// Lists an id that has a device among that device's resources.
void track(Id& id);
/// False if the id is in another state than `from`.
bool change_state(Id& id, State from, State to);
void lock_handler(Id& id, Call call);
/// Needs `handler_mutex`. Any result but 0 obliges the caller to destroy the id.
int cma_cm_event_handler(Id& id, rdma_cm_event& event);
/// Delivers the event and drops `handler_mutex`, or destroys the id, but not its transport's, if the handler says so.
int deliver_and_unlock(Id& id, rdma_cm_event& event);
void destroy_id_handler_unlock(Id& id, Call call);
/// For an id that was in `state` until it was marked as dying.
void finish_destroying(Id& id, State state, Call call);
void cancel_operation(Id& id, State state);
inline bool is_dying(State state) {
    return state == State::destroying || state == State::device_removal;
}

// devices.cpp

/// Needs the global lock.
void attach(Id& id, Device& device, u32 port);
/// Binds the id to the device that has its source address. With `only`, no other is tried.
int attach_by_source(Id& id, Device* only = nullptr);
/// Binds it to the first device with an active port.
int attach_for_loopback(Id& id);
void detach(Id& id);
ib_gid_type default_gid_type(const ib_device& device, u32 port);

// bind.cpp

int bind_address(Id& id, const IpAddress& source, const IpAddress& destination);
/// Needs the global lock. Whether the id's address clashes with that of another owner of its port.
int check_port(Id& id, bool reuse);
void release_port(Id& id);

// listen.cpp

/// Needs the global lock. After a failure the hidden id is among `wildcard`'s and the device's, but does not listen.
int listen_on_device(Id& wildcard, Device& device);
void cancel_listens(Id& wildcard);
/// With a reference, or null.
Id* find_listener(const ib_device& device, u64 service, const IpAddress& address);

// qp.cpp. Each does nothing for an id with no QP. `parameters` may be null.

int move_qp_to_rtr(Id& id, const rdma_conn_param* parameters);
int move_qp_to_rts(Id& id, const rdma_conn_param* parameters);
int move_qp_to_error(Id& id);
void use_default_qkey(Id& id);
Options options_of(Id& id);

// roce.cpp

void listen_on_roce(Id& id);
void stop_listening_on_roce(Id& id);
int connect_on_roce(Id& id, const rdma_conn_param& parameters, Bytes private_data);
int accept_on_roce(Id& id, const rdma_conn_param* parameters, Bytes private_data);
int reject_on_roce(Id& id, u8 reason, Bytes private_data);

// iwarp.cpp

int listen_on_iwarp(Id& id);
int connect_on_iwarp(Id& id, const rdma_conn_param* parameters);
int accept_on_iwarp(Id& id, const rdma_conn_param* parameters);

// resolve.cpp

/// The largest RoCE payload that fits the interface's frames; 0 if none does.
u8 path_mtu_of(const net_device& interface);

// multicast.cpp

void leave_all_groups(Id& id);

}  // namespace verbsim::rdma::cma
