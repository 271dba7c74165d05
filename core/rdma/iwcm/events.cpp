// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// A driver's events: queued from any context, and handed to the consumer one at a time on iw_cm_wq.
#include <cerrno>

#include "core/abi/slab.h"
#include "core/base/arena.hpp"
#include "core/check/report.hpp"
#include "core/rdma/iwcm/id.hpp"
#include "core/rdma/iwcm/module.hpp"
#include "core/rdma/iwpm/iwpm.hpp"

namespace verbsim::rdma::iwcm {
namespace {

constexpr int passive_side_events = 3;

struct Work : work_struct {
    Id* id;
    /// It owns the private data, if the event is of a type that has any.
    iw_cm_event event;
    /// Where the driver raised it.
    Call raised;
};

struct WorkKey {
    lock_class_key key{};
};

bool has_private_data(const iw_cm_event& event) {
    return event.private_data_len != 0 &&
           (event.event == IW_CM_EVENT_CONNECT_REQUEST || event.event == IW_CM_EVENT_CONNECT_REPLY);
}

/// The event has the addresses on the wire. If the daemon knows the peer, the consumer sees the unmapped ones.
void translate_request(const Id& listener, Id& child, iw_cm_event& event) {
    child.m_local_addr = event.local_addr;
    child.m_remote_addr = event.remote_addr;
    child.local_addr = listener.local_addr;
    child.remote_addr = event.remote_addr;
    if (iwpm_get_remote_info(listener.m_local_addr, event.remote_addr, child.remote_addr) == 0) {
        fill_wildcard(listener.m_local_addr, event.local_addr, child.local_addr);
        event.local_addr = child.local_addr;
        event.remote_addr = child.remote_addr;
    }
}

bool is_listening(Id& id) {
    const kernel::SpinlockIrqsaveGuard locked(id.lock);
    return id.state == State::listen;
}

[[gnu::noinline]] void cm_conn_req_handler(Id& listener, iw_cm_event& event, Call raised) {
    if (event.status != 0) {
        check::report_fatal(Kind::crash, "iw_cm reaches BUG(): the driver's connect request has a status other than 0.",
                            raised);
    }
    Id& child = private_of(iw_create_cm_id(listener.device, listener.cm_handler, listener.context));
    child.provider_data = event.provider_data;
    child.state = State::conn_recv;
    translate_request(listener, child, event);
    if (is_listening(listener)) {
        alloc_work_entries(child, passive_side_events, raised);
        if (child.cm_handler(&child, &event) == 0) {
            return;
        }
    }
    iw_cm_reject(&child, nullptr, 0);
    iw_destroy_cm_id(&child);
}

[[gnu::noinline]] int cm_conn_est_handler(Id& id, iw_cm_event& event, Call raised) {
    {
        const kernel::SpinlockIrqsaveGuard locked(id.lock);
        // Before the handler runs, so that it may disconnect.
        clear_flag(id, connecting);
        if (id.state != State::conn_recv) {
            bug_in_state(id.state, "the driver's IW_CM_EVENT_ESTABLISHED", raised);
        }
        id.state = State::established;
    }
    const int result = id.cm_handler(&id, &event);
    wake_up_all(&id.connect_wait);
    return result;
}

[[gnu::noinline]] int cm_conn_rep_handler(Id& id, iw_cm_event& event, Call raised) {
    ib_qp* unused_qp = nullptr;
    {
        const kernel::SpinlockIrqsaveGuard locked(id.lock);
        clear_flag(id, connecting);
        if (id.state != State::conn_sent) {
            bug_in_state(id.state, "the driver's IW_CM_EVENT_CONNECT_REPLY", raised);
        }
        if (event.status == 0) {
            id.m_local_addr = std::exchange(event.local_addr, id.local_addr);
            id.m_remote_addr = std::exchange(event.remote_addr, id.remote_addr);
            id.state = State::established;
        } else {
            unused_qp = std::exchange(id.qp, nullptr);
            id.state = State::idle;
        }
    }
    release_qp(id, unused_qp);
    const int result = id.cm_handler(&id, &event);
    wake_up_all(&id.connect_wait);
    return result;
}

/// The consumer hears nothing until the close.
[[gnu::noinline]] void cm_disconnect_handler(Id& id) {
    const kernel::SpinlockIrqsaveGuard locked(id.lock);
    if (id.state == State::established) {
        id.state = State::closing;
    }
}

[[gnu::noinline]] int cm_close_handler(Id& id, iw_cm_event& event, Call raised) {
    ib_qp* qp = nullptr;
    bool was_connected = false;
    {
        const kernel::SpinlockIrqsaveGuard locked(id.lock);
        qp = std::exchange(id.qp, nullptr);
        was_connected = id.state == State::established || id.state == State::closing;
        if (was_connected) {
            id.state = State::idle;
        } else if (id.state != State::destroying) {
            bug_in_state(id.state, "the driver's IW_CM_EVENT_CLOSE", raised);
        }
    }
    release_qp(id, qp);
    return was_connected ? id.cm_handler(&id, &event) : 0;
}

/// Any result but 0 asks for the id to be destroyed.
[[gnu::always_inline]] inline int process_event(Id& id, iw_cm_event& event, Call raised) {
    switch (event.event) {
        case IW_CM_EVENT_CONNECT_REQUEST:
            cm_conn_req_handler(id, event, raised);
            return 0;
        case IW_CM_EVENT_CONNECT_REPLY:
            return cm_conn_rep_handler(id, event, raised);
        case IW_CM_EVENT_ESTABLISHED:
            return cm_conn_est_handler(id, event, raised);
        case IW_CM_EVENT_DISCONNECT:
            cm_disconnect_handler(id);
            return 0;
        case IW_CM_EVENT_CLOSE:
            return cm_close_handler(id, event, raised);
    }
    check::report_fatal(Kind::crash, "iw_cm reaches BUG(): the driver's event is of no known type.", raised);
}

[[gnu::noinline]] void cm_work_handler(work_struct* item) {
    const Call call = caller();
    Work* work = static_cast<Work*>(item);
    Id& id = *work->id;
    iw_cm_event event = work->event;
    const Call raised = work->raised;
    void* private_data = has_private_data(event) ? event.private_data : nullptr;
    kfree(work);
    {
        const kernel::SpinlockIrqsaveGuard locked(id.lock);
        ++id.spare_work;
    }
    if (!test_flag(id, drop_events) && process_event(id, event, raised) != 0) {
        destroy_cm_id(id, call);
        if (iwcm_deref_id(id)) {
            check::report(Kind::warning, "The last reference to an iw_cm id goes while its event is handled.", call);
        }
    }
    kfree(private_data);
    iwcm_deref_id(id);
}

}  // namespace

[[gnu::noinline]] int cm_event_handler(iw_cm_id* public_id, iw_cm_event* event) {
    const Call call = caller("event_handler");
    Id& id = private_of(public_id);
    const kernel::SpinlockIrqsaveGuard locked(id.lock);
    if (id.spare_work == 0) {
        return -ENOMEM;
    }
    --id.spare_work;
    auto* work = static_cast<Work*>(kzalloc(sizeof(Work), GFP_ATOMIC));
    __init_work_key(work, cm_work_handler, "(work_completion)(&work->work)", &arena::part<WorkKey>().key);
    work->id = &id;
    work->event = *event;
    work->raised = call;
    if (has_private_data(*event)) {
        work->event.private_data = kmemdup(event->private_data, event->private_data_len, GFP_ATOMIC);
    }
    refcount_inc(&id.refcount);
    queue_work(workqueue(), work);
    return 0;
}

}  // namespace verbsim::rdma::iwcm
