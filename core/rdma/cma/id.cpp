// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// An id's life, and how its events reach the consumer.
#include "core/rdma/cma/id.hpp"

#include <cstring>

#include "core/base/export.hpp"
#include "core/base/finding.hpp"
#include "core/check/memory.hpp"
#include "core/check/memory/heap.hpp"
#include "core/check/memory/uninitialised.hpp"
#include "core/check/report.hpp"
#include "core/engine/engine.hpp"
#include "core/kernel/deferred/callback.hpp"
#include "core/kernel/lock.hpp"
#include "core/kernel/net/netdev.hpp"
#include "core/kernel/slab.hpp"
#include "core/rdma/device.hpp"
#include "core/rdma/leaf_locks.hpp"

namespace verbsim::rdma::cma {
namespace {

/// False for the second attempt to destroy an id. Linux would make it, and free the id twice.
bool give_up(Id& id, Call call) {
    if (!id.is_given_up.exchange(true)) {
        return true;
    }
    const Origin origin = engine::origin_of(call);
    check::report({.kind = Kind::use_after_free,
                   .summary = "An rdma_cm id is destroyed while it is already being destroyed.",
                   .origin = origin,
                   .evidence = {{"The second time is", origin}},
                   .advice = "A handler that returns anything but 0 destroys its id. Decide under a lock, or with "
                             "xchg(), whether the handler or rdma_destroy_id() is to do it."});
    return false;
}

void report_orphan(Id& id, const rdma_cm_event& event) {
    const Origin origin = check::find_block(&id)->allocated_at;
    const bool at_the_end = event.event == RDMA_CM_EVENT_DEVICE_REMOVAL;
    check::report({.kind = at_the_end ? Kind::leak : Kind::use_after_free,
                   .summary = at_the_end ? "An rdma_cm id is still bound to a device after its module was unloaded."
                                         : "An rdma_cm id has an event for a handler whose module was unloaded.",
                   .origin = origin,
                   .evidence = {{"It was made", origin}},
                   .advice = "Destroy every id, also those that came with a connect request, in the exit function."});
}

}  // namespace

State state_of(const rdma_cm_id& id) {
    const Id& own = static_cast<const Id&>(id);
    engine::switch_point(engine::Action::read, &own.lock.state, caller("READ_ONCE"));
    State state{};
    __atomic_load(&own.state, &state, __ATOMIC_ACQUIRE);
    return state;
}

u32 qp_number_of(const rdma_cm_id& id) {
    return static_cast<const Id&>(id).qp_num;
}

bool change_state(Id& id, State from, State to) {
    const SpinlockIrqsaveGuard held(id.lock);
    return std::atomic_ref(id.state).compare_exchange_strong(from, to);
}

void track(Id& id) {
    track_resource(*id.device, id.resource.entry);
}

Id* live_id(rdma_cm_id* id, Call call) {
    return check::use(id, call) ? static_cast<Id*>(id) : nullptr;
}

Bytes private_bytes(const void* data, std::size_t length, Call call) {
    if (data == nullptr || length == 0) {
        return {};
    }
    if (check::module_access(data, length, check::Access::read, call)) {
        check::expect_initialised(data, length, "the peer as private data", engine::origin_of(call));
    }
    return {static_cast<const u8*>(data), length};
}

Id& create_id(net* net, rdma_cm_event_handler handler, void* context, rdma_ucm_port_space space, ib_qp_type qp_type,
              Id* parent, Call call) {
    Id& id = *new (kernel::allocate(sizeof(Id), GFP_KERNEL, call)) Id{};
    auto& keys = globals().keys;
    check::init_lock(id.handler_mutex.dep_map, "&id_priv->handler_mutex", &keys.handler, LD_WAIT_SLEEP);
    check::init_lock(id.qp_mutex.dep_map, "&id_priv->qp_mutex", &keys.qp, LD_WAIT_SLEEP);
    check::init_lock(id.lock.dep_map, "&id_priv->lock", &keys.id, LD_WAIT_CONFIG);
    id.event_handler = handler;
    id.context = context;
    id.ps = space;
    id.qp_type = qp_type;
    id.link().net = net;
    id.psn = static_cast<u32>(engine::get().entropy() & 0xffffffU);
    id.resource.id = &id;
    rdma_restrack_new(&id.resource.entry, RDMA_RESTRACK_CM_ID);
    if (parent != nullptr) {
        rdma_restrack_parent_name(&id.resource.entry, &parent->resource.entry);
    }
    return id;
}

Id& create_child(Id& listener, rdma_ucm_port_space space, ib_qp_type qp_type) {
    const Id& visible = listener.wildcard != nullptr ? *listener.wildcard : listener;
    Id& child = create_id(listener.link().net, visible.event_handler, visible.context, space, qp_type, &listener,
                          kernel::call_into("RDMA_CM_EVENT_CONNECT_REQUEST", visible.event_handler));
    child.state = State::connect;
    mutex_lock_nested(&child.handler_mutex, 1);
    return child;
}

int finish_request(Id& listener, Id& child, int verdict) {
    if (verdict == 0) {
        mutex_unlock(&child.handler_mutex);
    }
    mutex_unlock(&listener.handler_mutex);
    if (verdict != 0) {
        child.endpoint = nullptr;
        child.iwarp_id = nullptr;
        destroy_id_handler_unlock(child, kernel::call_into("rdma_cm_event_handler", child.event_handler));
    }
    return verdict;
}

rdma_cm_event blank_event(rdma_cm_event_type type, int status) {
    rdma_cm_event event;
    std::memset(&event, 0, sizeof(event));
    event.event = type;
    event.status = status;
    return event;
}

void lock_handler(Id& id, Call call) {
    kernel::lock_sleeping(&id.handler_mutex, {}, kernel::Sleep::uninterruptible, call);
}

[[gnu::noinline]] int cma_cm_event_handler(Id& id, rdma_cm_event& event) {
    const rdma_cm_event_handler handler = id.event_handler;
    if (check::is_gone(reinterpret_cast<const void*>(handler))) {
        report_orphan(id, event);
        return -ENODEV;
    }
    const int verdict = handler(&id, &event);
    const Call call = kernel::call_into("rdma_cm_event_handler", handler);
    if (verdict != 0 && (event.event == RDMA_CM_EVENT_MULTICAST_JOIN || event.event == RDMA_CM_EVENT_MULTICAST_ERROR)) {
        check::report(Kind::warning, "A handler cannot destroy its id by the result of a multicast event.", call);
        return 0;
    }
    return verdict != 0 && give_up(id, call) ? verdict : 0;
}

int deliver_and_unlock(Id& id, rdma_cm_event& event) {
    const Call call = kernel::call_into("rdma_cm_event_handler", id.event_handler);
    const int verdict = cma_cm_event_handler(id, event);
    if (verdict == 0) {
        mutex_unlock(&id.handler_mutex);
        return 0;
    }
    id.endpoint = nullptr;
    id.iwarp_id = nullptr;
    destroy_id_handler_unlock(id, call);
    return verdict;
}

void cancel_operation(Id& id, State state) {
    if (state == State::addr_query) {
        rdma_addr_cancel(&id.link());
    } else if (state == State::listen && id.source().is_wildcard() && id.wildcard == nullptr &&
               id.bound_device == nullptr) {
        cancel_listens(id);
    }
}

void finish_destroying(Id& id, State state, Call call) {
    // A removal can overtake rdma_resolve_addr(), and look for its query before that is there.
    cancel_operation(id, state == State::device_removal && id.has_resolved_before ? State::addr_query : state);
    rdma_restrack_del(&id.resource.entry);
    pass_through(LeafLock::routed_ids);
    if (id.bound_device != nullptr) {
        if (id.listens_on_roce) {
            stop_listening_on_roce(id);
        } else if (id.endpoint != nullptr) {
            cm::ib_destroy_cm_id(*id.endpoint);
        } else if (id.iwarp_id != nullptr) {
            iw_destroy_cm_id(id.iwarp_id);
        }
        leave_all_groups(id);
        detach(id);
    }
    release_port(id);
    id.users.put_and_wait();
    if (id.wildcard != nullptr) {
        id.wildcard->users.put();
    }
    kfree(id.route.path_rec);
    id.~Id();
    kernel::release(&id, call);
}

[[gnu::noinline]] void destroy_id_handler_unlock(Id& id, Call call) {
    State state{};
    {
        const SpinlockIrqsaveGuard held(id.lock);
        state = std::atomic_ref(id.state).exchange(State::destroying);
    }
    mutex_unlock(&id.handler_mutex);
    finish_destroying(id, state, call);
}

extern "C" {

rdma_cm_id* __rdma_create_kernel_id(net* net, rdma_cm_event_handler handler, void* context, rdma_ucm_port_space space,
                                    ib_qp_type qp_type, const char* module_name) {
    const Call call = caller("rdma_create_id");
    if (kernel::module_call_fails(GFP_KERNEL, call)) {
        return ERR_PTR<rdma_cm_id>(-ENOMEM);
    }
    Id& id = create_id(net, handler, context, space, qp_type, nullptr, call);
    rdma_restrack_set_name(&id.resource.entry, module_name);
    return &id;
}

rdma_cm_id* rdma_create_user_id(rdma_cm_event_handler handler, void* context, rdma_ucm_port_space space,
                                ib_qp_type qp_type) {
    Id& id = create_id(kernel::initial_net(), handler, context, space, qp_type, nullptr, caller());
    rdma_restrack_set_name(&id.resource.entry, nullptr);
    return &id;
}

[[gnu::noinline]] void rdma_destroy_id(rdma_cm_id* cm_id) {
    const Call call = caller();
    Id* id = live_id(cm_id, call);
    if (id != nullptr && give_up(*id, call)) {
        lock_handler(*id, call);
        destroy_id_handler_unlock(*id, call);
    }
}

void rdma_lock_handler(rdma_cm_id* id) {
    lock_handler(*static_cast<Id*>(id), caller());
}

void rdma_unlock_handler(rdma_cm_id* id) {
    kernel::unlock_sleeping(&static_cast<Id*>(id)->handler_mutex, check::Mode::exclusive, caller());
}

rdma_cm_id* rdma_res_to_id(rdma_restrack_entry* res) {
    return reinterpret_cast<Id::Resource*>(res)->id;
}

}  // extern "C"

VERBSIM_EXPORT(__rdma_create_kernel_id);
VERBSIM_EXPORT(rdma_create_user_id);
VERBSIM_EXPORT(rdma_destroy_id);
VERBSIM_EXPORT(rdma_lock_handler);
VERBSIM_EXPORT(rdma_unlock_handler);
VERBSIM_EXPORT(rdma_res_to_id);

}  // namespace verbsim::rdma::cma
