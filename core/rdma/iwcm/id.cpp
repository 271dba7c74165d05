// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// An id's life, and the calls that a consumer makes on it.
#include "core/rdma/iwcm/id.hpp"

#include <fmt/core.h>

#include "core/base/export.hpp"
#include "core/check/lockdep.hpp"
#include "core/check/memory.hpp"
#include "core/check/report.hpp"
#include "core/engine/engine.hpp"
#include "core/kernel/errno.hpp"
#include "core/kernel/slab.hpp"
#include "core/kernel/task.hpp"
#include "core/rdma/iwcm/module.hpp"

namespace verbsim::rdma::iwcm {
namespace {

constexpr int default_backlog = 256;
constexpr int active_side_events = 4;

struct Keys {
    lock_class_key lock{};
    lock_class_key connect_wait{};
};

void visit_flags(Id& id, engine::Action action, Call call) {
    engine::switch_point(action, &id.flags, call);
    check::use(&id.flags, call);
}

[[gnu::noinline]] void add_ref(iw_cm_id* id) {
    refcount_inc(&private_of(id).refcount);
}

[[gnu::noinline]] void rem_ref(iw_cm_id* id) {
    iwcm_deref_id(private_of(id));
}

[[gnu::always_inline]] inline void wait_until_not_connecting(Id& id) {
    constexpr const char* macro = "wait_event";
    verbsim_wait_might_sleep(macro);
    if (!test_flag(id, connecting)) {
        return;
    }
    wait_queue_entry entry{};
    init_wait_entry(&entry, 0);
    verbsim_wait_prepare(macro, &id.connect_wait, &entry, TASK_UNINTERRUPTIBLE);
    while (test_flag(id, connecting)) {
        verbsim_wait_sleep(macro, &id.connect_wait, kernel::no_timeout);
        verbsim_wait_prepare(macro, &id.connect_wait, &entry, TASK_UNINTERRUPTIBLE);
    }
    verbsim_wait_finish(macro, &id.connect_wait, &entry);
}

[[gnu::always_inline]] inline int stop_connecting(Id& id, int result) {
    clear_flag(id, connecting);
    wake_up_all(&id.connect_wait);
    return result;
}

[[gnu::always_inline]] inline bool change_state(Id& id, State from, State to) {
    const kernel::SpinlockIrqsaveGuard locked(id.lock);
    if (id.state != from) {
        return false;
    }
    id.state = to;
    return true;
}

/// The driver's `iw_get_qp` and `iw_add_ref` run under the id's lock.
[[gnu::always_inline]] inline bool attach_qp(Id& id, u32 number, State from, State to) {
    const kernel::SpinlockIrqsaveGuard locked(id.lock);
    ib_qp* qp = id.state == from ? id.device->ops.iw_get_qp(id.device, static_cast<int>(number)) : nullptr;
    if (qp != nullptr) {
        id.device->ops.iw_add_ref(qp);
        id.qp = qp;
        id.state = to;
    }
    return qp != nullptr;
}

[[gnu::always_inline]] inline ib_qp* detach_qp(Id& id) {
    const kernel::SpinlockIrqsaveGuard locked(id.lock);
    id.state = State::idle;
    return std::exchange(id.qp, nullptr);
}

void move_qp(ib_qp* qp, ib_qp_state state) {
    if (qp != nullptr) {
        ib_qp_attr attributes{};
        attributes.qp_state = state;
        ib_modify_qp(qp, &attributes, IB_QP_STATE);
    }
}

}  // namespace

[[gnu::noinline]] bool test_flag(Id& id, Flag flag) {
    visit_flags(id, engine::Action::read, caller("test_bit"));
    return (id.flags & flag) != 0;
}

[[gnu::noinline]] void set_flag(Id& id, Flag flag) {
    visit_flags(id, engine::Action::write, caller("set_bit"));
    id.flags |= flag;
}

[[gnu::noinline]] void clear_flag(Id& id, Flag flag) {
    visit_flags(id, engine::Action::write, caller("clear_bit"));
    id.flags &= ~unsigned{flag};
}

void bug_in_state(State state, const char* what, Call call) {
    constexpr std::array names{"IDLE", "LISTEN", "CONN_RECV", "CONN_SENT", "ESTABLISHED", "CLOSING", "DESTROYING"};
    check::report_fatal(Kind::crash,
                        fmt::format("iw_cm reaches BUG(): {} is not allowed on an id in IW_CM_STATE_{}.", what,
                                    names[static_cast<std::size_t>(state)]),
                        call);
}

void alloc_work_entries(Id& id, int count, Call call) {
    might_alloc(GFP_KERNEL);
    if (std::exchange(id.spare_work, count) != 0) {
        bug_in_state(id.state, "a second listen or connect, even after a failed one,", call);
    }
}

[[gnu::noinline]] bool iwcm_deref_id(Id& id) {
    const bool last = refcount_dec_and_test(&id.refcount);
    if (last) {
        kfree(&id);
    }
    return last;
}

void release_qp(Id& id, ib_qp* qp) {
    if (qp != nullptr) {
        id.device->ops.iw_rem_ref(qp);
    }
}

[[gnu::noinline]] void destroy_cm_id(Id& id, Call call) {
    wait_until_not_connecting(id);
    set_flag(id, drop_events);
    ib_qp* qp = nullptr;
    State state{};
    {
        const kernel::SpinlockIrqsaveGuard locked(id.lock);
        qp = std::exchange(id.qp, nullptr);
        state = std::exchange(id.state, State::destroying);
    }
    if (state == State::listen) {
        id.device->ops.iw_destroy_listen(&id);
    } else if (state == State::established) {
        move_qp(qp, IB_QPS_ERR);
    } else if (state == State::conn_recv) {
        id.device->ops.iw_reject(&id, nullptr, 0);
    } else if (state == State::conn_sent || state == State::destroying) {
        bug_in_state(state, "a destroy", call);
    }
    release_qp(id, qp);
    iw_cm_unmap(id);
}

extern "C" {

[[gnu::noinline]] iw_cm_id* iw_create_cm_id(ib_device* device, iw_cm_handler handler, void* context) {
    const Call call = caller();
    workqueue();
    void* memory = kernel::allocate(sizeof(Id), GFP_KERNEL | __GFP_ZERO, call);
    Id& id = *new (memory) Id{};
    id.device = device;
    id.cm_handler = handler;
    id.context = context;
    id.event_handler = cm_event_handler;
    id.add_ref = add_ref;
    id.rem_ref = rem_ref;
    Keys& keys = arena::part<Keys>();
    __spin_lock_init(&id.lock, "&cm_id_priv->lock", &keys.lock);
    __init_waitqueue_head(&id.connect_wait, "&cm_id_priv->connect_wait", &keys.connect_wait);
    id.refcount.refs.counter = 1;
    return &id;
}

[[gnu::noinline]] void iw_destroy_cm_id(iw_cm_id* public_id) {
    Id& id = private_of(public_id);
    destroy_cm_id(id, caller());
    if (refcount_read(&id.refcount) > 1) {
        flush_workqueue(workqueue());
    }
    iwcm_deref_id(id);
}

[[gnu::noinline]] int iw_cm_listen(iw_cm_id* public_id, int backlog) {
    Id& id = private_of(public_id);
    backlog = backlog != 0 ? backlog : default_backlog;
    if (backlog < 0) {
        return -ENOMEM;
    }
    alloc_work_entries(id, backlog, caller());
    if (!change_state(id, State::idle, State::listen)) {
        return -EINVAL;
    }
    int error = iw_cm_map(id, false);
    if (error == 0) {
        error = id.device->ops.iw_create_listen(&id, backlog);
    }
    if (error != 0) {
        change_state(id, State::listen, State::idle);
    }
    return error;
}

[[gnu::noinline]] int iw_cm_connect(iw_cm_id* public_id, iw_cm_conn_param* parameters) {
    Id& id = private_of(public_id);
    alloc_work_entries(id, active_side_events, caller());
    set_flag(id, connecting);
    if (!attach_qp(id, parameters->qpn, State::idle, State::conn_sent)) {
        return stop_connecting(id, -EINVAL);
    }
    int error = iw_cm_map(id, true);
    if (error == 0) {
        error = id.device->ops.iw_connect(&id, parameters);
    }
    if (error == 0) {
        return 0;
    }
    release_qp(id, detach_qp(id));
    return stop_connecting(id, error);
}

[[gnu::noinline]] int iw_cm_accept(iw_cm_id* public_id, iw_cm_conn_param* parameters) {
    const Call call = caller();
    Id& id = private_of(public_id);
    set_flag(id, connecting);
    if (!attach_qp(id, parameters->qpn, State::conn_recv, State::conn_recv)) {
        return stop_connecting(id, -EINVAL);
    }
    const int error = id.device->ops.iw_accept(&id, parameters);
    if (error == 0) {
        return 0;
    }
    if (!change_state(id, State::conn_recv, State::idle)) {
        bug_in_state(id.state, "a failure of the driver's iw_accept", call);
    }
    release_qp(id, detach_qp(id));
    return stop_connecting(id, error);
}

[[gnu::noinline]] int iw_cm_reject(iw_cm_id* public_id, const void* private_data, u8 private_data_len) {
    Id& id = private_of(public_id);
    set_flag(id, connecting);
    if (!change_state(id, State::conn_recv, State::idle)) {
        return stop_connecting(id, -EINVAL);
    }
    return stop_connecting(id, id.device->ops.iw_reject(&id, private_data, private_data_len));
}

[[gnu::noinline]] int iw_cm_disconnect(iw_cm_id* public_id, int abrupt) {
    const Call call = caller();
    Id& id = private_of(public_id);
    wait_until_not_connecting(id);
    ib_qp* qp = nullptr;
    {
        const kernel::SpinlockIrqsaveGuard locked(id.lock);
        if (id.state == State::conn_sent || id.state == State::destroying) {
            bug_in_state(id.state, "a disconnect", call);
        }
        if (id.state != State::established) {
            return id.state == State::listen ? -EINVAL : 0;
        }
        id.state = State::closing;
        qp = id.qp;
    }
    // The peer may have closed meanwhile, so the driver's verdict does not count.
    move_qp(qp, abrupt != 0 ? IB_QPS_ERR : IB_QPS_SQD);
    return qp != nullptr ? 0 : -EINVAL;
}

[[gnu::noinline]] int iw_cm_init_qp_attr(iw_cm_id* public_id, ib_qp_attr* attributes, int* mask) {
    Id& id = private_of(public_id);
    const ib_qp_state wanted = attributes->qp_state;
    if (wanted != IB_QPS_INIT && wanted != IB_QPS_RTR && wanted != IB_QPS_RTS) {
        return -EINVAL;
    }
    const kernel::SpinlockIrqsaveGuard locked(id.lock);
    if (id.state == State::listen || id.state == State::closing || id.state == State::destroying) {
        return -EINVAL;
    }
    *mask = 0;
    // Only the driver takes a QP to RTS, once it has a connection.
    if (wanted != IB_QPS_RTS) {
        *mask = IB_QP_STATE | IB_QP_ACCESS_FLAGS;
        attributes->qp_access_flags = IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_WRITE;
    }
    return 0;
}

const char* iwcm_reject_msg(int reason) {
    switch (reason) {
        case -ECONNRESET:
            return "reset by remote host";
        case -ECONNREFUSED:
            return "refused by remote application";
        case -ETIMEDOUT:
            return "setup timeout";
        default:
            return "unrecognized reason";
    }
}

}  // extern "C"

VERBSIM_EXPORT(iw_create_cm_id);
VERBSIM_EXPORT(iw_destroy_cm_id);
VERBSIM_EXPORT(iw_cm_listen);
VERBSIM_EXPORT(iw_cm_connect);
VERBSIM_EXPORT(iw_cm_accept);
VERBSIM_EXPORT(iw_cm_reject);
VERBSIM_EXPORT(iw_cm_disconnect);
VERBSIM_EXPORT(iw_cm_init_qp_attr);
VERBSIM_EXPORT(iwcm_reject_msg);

}  // namespace verbsim::rdma::iwcm
