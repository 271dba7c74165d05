// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <atomic>

#include "core/abi/rdma/iw_cm.h"
#include "core/abi/rdma/verbs.h"
#include "core/abi/refcount.h"
#include "core/abi/wait.h"
#include "core/base/call.hpp"
#include "core/kernel/lock_guards.hpp"

/// The inside of an `iw_cm_id`, for the files of this folder.
///
/// Functions that have the kernel's names are not inlined, so that a report's stacks read like the kernel's.
namespace verbsim::rdma::iwcm {

enum class State : u8 { idle, listen, conn_recv, conn_sent, established, closing, destroying };

enum Flag : unsigned {
    /// The consumer is destroying the id, and hears no more.
    drop_events = 1U << 0,
    /// A connect, accept or reject is under way. Disconnect and destroy wait on `connect_wait` for its end.
    connecting = 1U << 1,
};

struct Id : iw_cm_id {
    /// Guards the three fields that follow.
    spinlock_t lock;
    State state;
    /// With a reference from the driver's `iw_add_ref`.
    ib_qp* qp;
    /// How many more events may be queued. Linux allocates that many work items beforehand.
    int spare_work;

    std::atomic<unsigned> flags;
    wait_queue_head connect_wait;
    /// The consumer's, the driver's, and one for each queued event.
    refcount_t refcount;
};

inline Id& private_of(iw_cm_id* id) {
    return *static_cast<Id*>(id);
}

bool test_flag(Id& id, Flag flag);
void set_flag(Id& id, Flag flag);
void clear_flag(Id& id, Flag flag);

/// Linux's BUG() for something that may not happen in the id's state. `what` is a noun phrase.
[[noreturn]] void bug_in_state(State state, const char* what, Call call);
void alloc_work_entries(Id& id, int count, Call call);
/// Drops a reference, and says whether that freed the id.
bool iwcm_deref_id(Id& id);
/// Null is allowed.
void release_qp(Id& id, ib_qp* qp);
/// All of `iw_destroy_cm_id` but the flush and the last reference.
void destroy_cm_id(Id& id, Call call);
/// The id's `event_handler`.
int cm_event_handler(iw_cm_id* id, iw_cm_event* event);

/// If `mapped` is a wildcard, gives `result` the host of `actual` and keeps its port.
void fill_wildcard(const sockaddr_storage& mapped, const sockaddr_storage& actual, sockaddr_storage& result);
/// Sets the id's mapped addresses. Without a daemon, or if it refuses, they are the consumer's.
int iw_cm_map(Id& id, bool active);
void iw_cm_unmap(Id& id);

}  // namespace verbsim::rdma::iwcm
