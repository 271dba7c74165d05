// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/base/call_as.hpp"
#include "core/kernel/reasons.hpp"
#include "core/rdma/verbs/objects.hpp"

namespace verbsim::rdma {
namespace {

[[gnu::noinline]] void srq_event_handler(ib_event* event, void* context) {
    const Call call = caller();
    expect_deferred("SRQ event handler", call);
    if (check::use(event->element.srq, call)) {
        event->element.srq->registered_event_handler(event, context);
    }
}

void add_to_parents(const ib_srq* srq, int change, Call call) {
    add_users(srq->pd, change, call);
    add_users(srq->ext.cq, change, call);
}

ib_srq* create_srq(ib_pd* pd, ib_srq_init_attr* attr, ib_usrq_object* uobject, ib_udata* udata, Call call) {
    if (!check::use(pd, call)) {
        return ERR_PTR<ib_srq>(-EINVAL);
    }
    const ib_device_ops& ops = pd->device->ops;
    if (ops.create_srq == nullptr) {
        return ERR_PTR<ib_srq>(-EOPNOTSUPP);
    }
    auto* srq = allocate_object<ib_srq>("ib_srq", ops.size_ib_srq, call);
    if (srq == nullptr) {
        return ERR_PTR<ib_srq>(-ENOMEM);
    }
    srq->device = pd->device;
    srq->pd = pd;
    srq->uobject = uobject;
    srq->srq_type = attr->srq_type;
    srq->srq_context = attr->srq_context;
    srq->registered_event_handler = attr->event_handler;
    srq->event_handler = attr->event_handler != nullptr ? srq_event_handler : nullptr;
    srq->ext.cq = ib_srq_has_cq(attr->srq_type) ? attr->ext.cq : nullptr;
    add_to_parents(srq, 1, call);
    rdma_restrack_new(&srq->res, RDMA_RESTRACK_SRQ);
    rdma_restrack_parent_name(&srq->res, &pd->res);
    if (const int error = call_op(sleeping_op, "create_srq", ops.create_srq, call, srq, attr, udata)) {
        rdma_restrack_put(&srq->res);
        add_to_parents(srq, -1, call);
        kernel::release(srq, call);
        return ERR_PTR<ib_srq>(error);
    }
    rdma_restrack_add(&srq->res);
    return srq;
}

int destroy_srq(ib_srq* srq, ib_udata* udata, Call call) {
    if (!check::use(srq, call)) {
        return 0;
    }
    if (has_users(srq, call)) {
        return kernel::refuse(-EBUSY, "a QP still uses it");
    }
    const int error = destroy_tracked(srq->res, call, [&] {
        return call_op(sleeping_op, "destroy_srq", srq->device->ops.destroy_srq, call, srq, udata);
    });
    if (error == 0) {
        add_to_parents(srq, -1, call);
        kernel::release(srq, call);
    }
    return error;
}

}  // namespace

extern "C" {

ib_srq* ib_create_srq(ib_pd* pd, ib_srq_init_attr* attr) {
    return call_as(caller(), ib_create_srq_user, pd, attr, nullptr, nullptr);
}

ib_srq* ib_create_srq_user(ib_pd* pd, ib_srq_init_attr* attr, ib_usrq_object* uobject, ib_udata* udata) {
    return create_srq(pd, attr, uobject, udata, caller());
}

int ib_modify_srq(ib_srq* srq, ib_srq_attr* attr, unsigned mask) {
    const Call call = caller();
    if (!check::use(srq, call)) {
        return -EINVAL;
    }
    auto* const op = srq->device->ops.modify_srq;
    return op != nullptr
               ? call_op(sleeping_op, "modify_srq", op, call, srq, attr, static_cast<ib_srq_attr_mask>(mask), nullptr)
               : -EOPNOTSUPP;
}

int ib_query_srq(ib_srq* srq, ib_srq_attr* attr) {
    const Call call = caller();
    if (!check::use(srq, call)) {
        return -EINVAL;
    }
    auto* const op = srq->device->ops.query_srq;
    return op != nullptr ? call_op(sleeping_op, "query_srq", op, call, srq, attr) : -EOPNOTSUPP;
}

int ib_destroy_srq_user(ib_srq* srq, ib_udata* udata) {
    return destroy_srq(srq, udata, caller());
}

void ib_destroy_srq(ib_srq* srq) {
    const Call call = caller();
    if (const int error = call_as(call, ib_destroy_srq_user, srq, nullptr)) {
        warn_once(Once::destroy_srq, call, "Destroy of kernel SRQ shouldn't fail", 0,
                  error == -EBUSY ? "A QP still uses the SRQ. Destroy it first." : "");
    }
}

// core_locking.rst does not list this op among those that may not sleep.
int ib_post_srq_recv(ib_srq* srq, const ib_recv_wr* wr, const ib_recv_wr** bad_wr) {
    const Call call = caller();
    const ib_recv_wr* ignored = nullptr;
    if (!check::use(srq, call)) {
        return -EINVAL;
    }
    return call_op(sleeping_op, "post_srq_recv", srq->device->ops.post_srq_recv, call, srq, wr,
                   bad_wr != nullptr ? bad_wr : &ignored);
}

}  // extern "C"

VERBSIM_EXPORT(ib_create_srq);
VERBSIM_EXPORT(ib_create_srq_user);
VERBSIM_EXPORT(ib_modify_srq);
VERBSIM_EXPORT(ib_query_srq);
VERBSIM_EXPORT(ib_destroy_srq_user);
VERBSIM_EXPORT(ib_destroy_srq);
VERBSIM_EXPORT(ib_post_srq_recv);

}  // namespace verbsim::rdma
