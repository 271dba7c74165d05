// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <algorithm>

#include "core/abi/printk.h"
#include "core/base/call_as.hpp"
#include "core/kernel/reasons.hpp"
#include "core/kernel/sched/completion.hpp"
#include "core/rdma/gid_table.hpp"
#include "core/rdma/leaf_locks.hpp"
#include "core/rdma/verbs/address_vector.hpp"
#include "core/rdma/verbs/objects.hpp"
#include "core/rdma/verbs/user.hpp"

namespace verbsim::rdma {
namespace {

[[gnu::noinline]] void qp_event_handler(ib_event* event, void* /*context*/) {
    const Call call = caller();
    ib_qp* qp = event->element.qp;
    if (!check::use(qp, call)) {
        return;
    }
    if (event->event == IB_EVENT_QP_LAST_WQE_REACHED) {
        kernel::complete_one(qp->srq_completion, call);
    }
    if (qp->registered_event_handler != nullptr) {
        expect_deferred("QP event handler", call);
        qp->registered_event_handler(event, qp->qp_context);
    }
}

void add_to_parents(const ib_qp* qp, int change, Call call) {
    add_users(qp->pd, change, call);
    add_users(qp->send_cq, change, call);
    add_users(qp->recv_cq, change, call);
    add_users(qp->srq, change, call);
}

bool parents_exist(const ib_pd* pd, const ib_qp_init_attr& attr, Call call) {
    return check::use(pd, call) && check::use(attr.send_cq, call) && check::use(attr.recv_cq, call) &&
           check::use(attr.srq, call);
}

/// Each RDMA READ or WRITE context takes a request, and two more where its memory must be registered and invalidated.
void add_room_for_rdma_contexts(const ib_device* device, ib_qp_init_attr& attr, Call call) {
    if (attr.port_num == 0) {
        warn_once(Once::rdma_contexts_port, call, "max_rdma_ctxs is set, but port_num is not.");
    }
    const bool registers = (attr.create_flags & IB_QP_CREATE_INTEGRITY_EN) != 0 || device->attrs.max_sgl_rd != 0 ||
                           (rdma_is_port_valid(device, attr.port_num) && rdma_protocol_iwarp(device, attr.port_num));
    attr.cap.max_send_wr = std::min(attr.cap.max_send_wr + attr.cap.max_rdma_ctxs * (registers ? 3 : 1),
                                    static_cast<u32>(device->attrs.max_qp_wr));
}

void initialise(ib_qp* qp, ib_pd* pd, const ib_qp_init_attr& attr) {
    qp->device = pd->device;
    qp->pd = pd;
    qp->real_qp = qp;
    qp->qp_type = attr.qp_type;
    qp->port = attr.port_num;
    qp->send_cq = attr.send_cq;
    qp->recv_cq = attr.recv_cq;
    qp->srq = attr.srq;
    qp->rwq_ind_tbl = attr.rwq_ind_tbl;
    qp->event_handler = qp_event_handler;
    qp->registered_event_handler = attr.event_handler;
    qp->qp_context = attr.qp_context;
    qp->rdma_mrs = {&qp->rdma_mrs, &qp->rdma_mrs};
    qp->sig_mrs = {&qp->sig_mrs, &qp->sig_mrs};
    __spin_lock_init(&qp->mr_lock, "&qp->mr_lock", &arena::part<VerbsState>().mr_lock_key);
}

void trim_psn(const ib_device* device, const char* name, u32& psn) {
    constexpr u32 psn_mask = 0xffffff;
    if (psn > psn_mask) {
        printk("\0014infiniband %s: _ib_modify_qp %s overflow, masking to 24 bits\n", device->name, name);
        psn &= psn_mask;
    }
}

bool port_has(const ib_device* device, u32 port, u32 capabilities) {
    return rdma_is_port_valid(device, port) && verbsim_port_has(device, port, capabilities);
}

bool is_connected(ib_qp_type type) {
    return type == IB_QPT_RC || type == IB_QPT_UC || type == IB_QPT_XRC_INI || type == IB_QPT_XRC_TGT;
}

int destroy_qp(ib_qp* qp, ib_udata* udata, Call call) {
    if (!check::use(qp, call)) {
        return -EINVAL;
    }
    if (qp->mrs_used > 0) {
        warn_once(Once::destroy_qp_with_mrs, call, "{} MRs of the QP's pool are still in use.", qp->mrs_used);
    }
    if (has_users(qp, call)) {
        return -EBUSY;
    }
    if (qp->uobject == nullptr) {
        pass_through(LeafLock::mr_pools);
    }
    if (const int error = destroy_tracked(qp->res, call, [&] {
            return call_op(sleeping_op, "destroy_qp", qp->device->ops.destroy_qp, call, qp, udata);
        })) {
        return error;
    }
    for (const ib_gid_attr* source : {qp->alt_path_sgid_attr, qp->av_sgid_attr}) {
        if (source != nullptr) {
            rdma_put_gid_attr(source);
        }
    }
    add_to_parents(qp, -1, call);
    kernel::release(qp, call);
    return 0;
}

ib_qp* create_qp(ib_pd* pd, ib_qp_init_attr* attr, const char* module_name, ib_uqp_object* uobject, ib_udata* udata,
                 Call call) {
    const ib_device* device = pd->device;
    if (device->ops.create_qp == nullptr) {
        return ERR_PTR<ib_qp>(-EOPNOTSUPP);
    }
    auto* qp = allocate_object<ib_qp>("ib_qp", device->ops.size_ib_qp, call);
    if (qp == nullptr) {
        return ERR_PTR<ib_qp>(-ENOMEM);
    }
    initialise(qp, pd, *attr);
    qp->uobject = uobject;
    rdma_restrack_new(&qp->res, RDMA_RESTRACK_QP);
    rdma_restrack_set_name(&qp->res, module_name);
    if (const int error = call_op(sleeping_op, "create_qp", device->ops.create_qp, call, qp, attr, udata)) {
        rdma_restrack_put(&qp->res);
        kernel::release(qp, call);
        return ERR_PTR<ib_qp>(error);
    }
    qp->send_cq = attr->send_cq;
    qp->recv_cq = attr->recv_cq;
    rdma_restrack_add(&qp->res);
    add_to_parents(qp, 1, call);
    return qp;
}

}  // namespace

ib_qp* create_user_qp(ib_pd* pd, ib_qp_init_attr& attr, ib_uqp_object* uobject, ib_udata* udata, Call call) {
    return create_qp(pd, &attr, nullptr, uobject, udata, call);
}

/// There are none, but Linux takes the GID table's lock to find that out.
void look_for_bond(const rdma_ah_attr& path) {
    const ib_gid_attr* source = path.grh.sgid_attr;
    if (path.grh.flow_label != 0 && source != nullptr && source->gid_type == IB_GID_TYPE_ROCE_UDP_ENCAP) {
        if (ib_gid_table* table = static_cast<const GidEntry*>(source)->table) {
            pass_through(table->rwlock.dep_map, true);
        }
    }
}

// The core knows no QP's state: it is the driver that calls ib_modify_qp_is_ok.
int modify_qp(ib_qp* qp, ib_qp_attr* attr, int mask, ib_udata* udata, Call call) {
    if (!check::use(qp, call)) {
        return -EINVAL;
    }
    const auto sets = [mask](int attribute) { return (mask & attribute) != 0; };
    ib_device* device = qp->device;
    const u32 port = sets(IB_QP_PORT) ? attr->port_num : qp->port;
    attr->xmit_slave = nullptr;

    const SourceGid primary(device, sets(IB_QP_AV) ? &attr->ah_attr : nullptr);
    if (primary.error() != 0) {
        return primary.error();
    }
    if (sets(IB_QP_AV) && attr->ah_attr.type == RDMA_AH_ATTR_TYPE_ROCE && is_connected(qp->qp_type)) {
        if (const int error = udata != nullptr ? resolve_dmac(attr->ah_attr) : 0) {
            return error;
        }
        look_for_bond(attr->ah_attr);
    }
    const SourceGid alternate(device, sets(IB_QP_ALT_PATH) ? &attr->alt_ah_attr : nullptr);
    if (alternate.error() != 0) {
        return alternate.error();
    }
    if (sets(IB_QP_ALT_PATH) && !(port_has(device, port, RDMA_CORE_CAP_PROT_IB) &&
                                  port_has(device, attr->alt_ah_attr.port_num, RDMA_CORE_CAP_PROT_IB))) {
        return kernel::refuse(-EINVAL, "only InfiniBand has IBV_QP_ALT_PATH");
    }
    if (port_has(device, port, RDMA_CORE_CAP_PROT_IB | RDMA_CORE_CAP_PROT_ROCE | RDMA_CORE_CAP_PROT_ROCE_UDP_ENCAP)) {
        if (sets(IB_QP_RQ_PSN)) {
            trim_psn(device, "rq_psn", attr->rq_psn);
        }
        if (sets(IB_QP_SQ_PSN)) {
            trim_psn(device, "sq_psn", attr->sq_psn);
        }
    }

    if (const int error = call_op(sleeping_op, "modify_qp", device->ops.modify_qp, call, qp, attr, mask, udata)) {
        return error;
    }
    if (sets(IB_QP_PORT)) {
        qp->port = port;
    }
    primary.store_in(qp->av_sgid_attr);
    alternate.store_in(qp->alt_path_sgid_attr);
    return 0;
}

int post_send(ib_qp* qp, const ib_send_wr* wr, const ib_send_wr** bad_wr, Call call) {
    const ib_send_wr* ignored = nullptr;
    return check::use(qp, call) ? call_op(atomic_op, "post_send", qp->device->ops.post_send, call, qp, wr,
                                          bad_wr != nullptr ? bad_wr : &ignored)
                                : -EINVAL;
}

int post_recv(ib_qp* qp, const ib_recv_wr* wr, const ib_recv_wr** bad_wr, Call call) {
    const ib_recv_wr* ignored = nullptr;
    return check::use(qp, call) ? call_op(atomic_op, "post_recv", qp->device->ops.post_recv, call, qp, wr,
                                          bad_wr != nullptr ? bad_wr : &ignored)
                                : -EINVAL;
}

extern "C" {

ib_qp* ib_create_qp(ib_pd* pd, ib_qp_init_attr* attr, const char* module_name) {
    const Call call = caller();
    if (!parents_exist(pd, *attr, call)) {
        return ERR_PTR<ib_qp>(-EINVAL);
    }
    const ib_device* device = pd->device;
    if (attr->cap.max_rdma_ctxs != 0) {
        add_room_for_rdma_contexts(device, *attr, call);
    }
    ib_qp* qp = create_qp(pd, attr, module_name, nullptr, nullptr, call);
    if (IS_ERR(qp)) {
        return qp;
    }
    qp->max_write_sge = attr->cap.max_send_sge;
    qp->max_read_sge = std::min(attr->cap.max_send_sge, static_cast<u32>(device->attrs.max_sge_rd));
    qp->integrity_en = (attr->create_flags & IB_QP_CREATE_INTEGRITY_EN) != 0;
    return qp;
}

int ib_modify_qp(ib_qp* qp, ib_qp_attr* attr, int mask) {
    return modify_qp(qp, attr, mask, nullptr, caller());
}

int ib_modify_qp_with_udata(ib_qp* qp, ib_qp_attr* attr, int mask, ib_udata* udata) {
    return modify_qp(qp, attr, mask, udata, caller());
}

int ib_query_qp(ib_qp* qp, ib_qp_attr* attr, int mask, ib_qp_init_attr* init_attr) {
    const Call call = caller();
    if (!check::use(qp, call)) {
        return -EINVAL;
    }
    attr->ah_attr.grh.sgid_attr = nullptr;
    attr->alt_ah_attr.grh.sgid_attr = nullptr;
    auto* const op = qp->device->ops.query_qp;
    return op != nullptr ? call_op(sleeping_op, "query_qp", op, call, qp, attr, mask, init_attr) : -EOPNOTSUPP;
}

int ib_destroy_qp(ib_qp* qp) {
    return call_as(caller(), ib_destroy_qp_user, qp, nullptr);
}

int ib_destroy_qp_user(ib_qp* qp, ib_udata* udata) {
    return destroy_qp(qp, udata, caller());
}

int ib_post_send(ib_qp* qp, const ib_send_wr* wr, const ib_send_wr** bad_wr) {
    const ib_send_wr* ignored = nullptr;
    return call_data_path<post_send, &ib_device_ops::post_send>(caller(), qp, wr,
                                                                bad_wr != nullptr ? bad_wr : &ignored);
}

int ib_post_recv(ib_qp* qp, const ib_recv_wr* wr, const ib_recv_wr** bad_wr) {
    const ib_recv_wr* ignored = nullptr;
    return call_data_path<post_recv, &ib_device_ops::post_recv>(caller(), qp, wr,
                                                                bad_wr != nullptr ? bad_wr : &ignored);
}

}  // extern "C"

VERBSIM_EXPORT(ib_create_qp);
VERBSIM_EXPORT(ib_modify_qp);
VERBSIM_EXPORT(ib_modify_qp_with_udata);
VERBSIM_EXPORT(ib_query_qp);
VERBSIM_EXPORT(ib_destroy_qp);
VERBSIM_EXPORT(ib_destroy_qp_user);
VERBSIM_EXPORT(ib_post_send);
VERBSIM_EXPORT(ib_post_recv);

}  // namespace verbsim::rdma
