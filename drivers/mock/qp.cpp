// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <optional>

#include "core/kernel/reasons.hpp"
#include "drivers/iwarp/iwarp.hpp"
#include "drivers/mock/objects.hpp"
#include "drivers/user/abi.hpp"

namespace verbsim::drivers::mock {
namespace {

using transport::QueuePair;
using wire::Service;

constexpr std::uint32_t gsi_qpn = 1;
constexpr int qp_rights = IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_WRITE | IB_ACCESS_REMOTE_READ |
                          IB_ACCESS_REMOTE_ATOMIC | IB_ACCESS_MW_BIND | IB_ZERO_BASED | IB_ACCESS_ON_DEMAND |
                          IB_ACCESS_HUGETLB | IB_ACCESS_FLUSH_GLOBAL | IB_ACCESS_FLUSH_PERSISTENT | IB_ACCESS_OPTIONAL;
constexpr unsigned largest_timer_code = 31;
constexpr unsigned most_retries = 7;

std::optional<Service> service_of(const Capabilities& has, ib_qp_type type) {
    if (type == IB_QPT_RC && has.rc) {
        return Service::rc;
    }
    if (type == IB_QPT_UC && has.uc) {
        return Service::uc;
    }
    if ((type == IB_QPT_UD || type == IB_QPT_GSI) && has.ud) {
        return Service::ud;
    }
    return std::nullopt;
}

bool fits(const Limits& limits, const ib_qp_cap& asked, bool has_srq) {
    using kernel::is_within;
    return is_within("max_send_wr", asked.max_send_wr, limits.max_qp_wr) &&
           is_within("max_send_sge", asked.max_send_sge, limits.max_send_sge) &&
           is_within("max_inline_data", asked.max_inline_data, limits.max_inline_data) &&
           (has_srq || (is_within("max_recv_wr", asked.max_recv_wr, limits.max_qp_wr) &&
                        is_within("max_recv_sge", asked.max_recv_sge, limits.max_recv_sge)));
}

CompletionState* state_of(ib_cq* cq) {
    return cq != nullptr ? as<Cq>(cq).state : nullptr;
}

int create_queue_pair(ib_qp* qp, ib_qp_init_attr* init) {
    Driver& driver = driver_of(qp->device);
    const Traits& traits = driver.adapter.traits;
    const std::optional<Service> service = service_of(traits.capabilities, init->qp_type);
    if (!service || init->create_flags != 0) {
        return service ? kernel::refuse(-EOPNOTSUPP, "this device takes no create_flags, and they are {:#x}",
                                        init->create_flags)
                       : kernel::refuse(-EOPNOTSUPP, "this device lacks qp_type {}", static_cast<int>(init->qp_type));
    }
    if (kernel::ReasonListener* listener = kernel::reason_listener()) {
        listener->on_created(qp);
    }
    const AdapterLock lock(driver.adapter, module_call("ib_create_qp"));
    CompletionState* send_cq = state_of(init->send_cq);
    CompletionState* receive_cq = state_of(init->recv_cq);
    const bool gsi = init->qp_type == IB_QPT_GSI;
    const bool has_srq = init->srq != nullptr;
    const auto foreign = [&](const auto* object) { return object->device != qp->device; };
    if (send_cq == nullptr || receive_cq == nullptr || foreign(init->send_cq) || foreign(init->recv_cq) ||
        (has_srq && (foreign(init->srq) || as<Srq>(init->srq).queue == nullptr)) ||
        !fits(traits.limits, init->cap, has_srq) ||
        (gsi && (init->port_num != only_port || driver.adapter.find_queue_pair(gsi_qpn) != nullptr))) {
        return kernel::refuse(-EINVAL, "a QP needs a send_cq and a recv_cq of its own device");
    }
    if (!admit(driver.census.qp, traits.limits.max_qp)) {
        return kernel::refuse(-ENOMEM, "the device has max_qp {} already", traits.limits.max_qp);
    }
    init->cap.max_send_wr = queue_depth(traits, init->cap.max_send_wr);
    init->cap.max_recv_wr = has_srq ? 0 : queue_depth(traits, init->cap.max_recv_wr);
    init->cap.max_recv_sge = has_srq ? 0 : init->cap.max_recv_sge;
    QueuePair& queue_pair =
        *driver.adapter.create_queue_pair({.adapter = driver.adapter,
                                           .owner = qp,
                                           .domain = qp->pd,
                                           .service = *service,
                                           .signal_all = init->sq_sig_type == IB_SIGNAL_ALL_WR,
                                           .send_completions = &send_cq->queue,
                                           .receive_completions = &receive_cq->queue,
                                           .shared_receives = has_srq ? as<Srq>(init->srq).queue : nullptr,
                                           .capacity = init->cap},
                                          gsi ? gsi_qpn : 0);
    if (traits.transport == Transport::iwarp) {
        queue_pair.attributes.qp_state = IB_QPS_INIT;
    }
    ++send_cq->users;
    ++receive_cq->users;
    if (has_srq) {
        ++as<Srq>(init->srq).users;
    }
    as<Qp>(qp).queue_pair = &queue_pair;
    qp->qp_num = queue_pair.number;
    return 0;
}

int destroy_qp(ib_qp* qp, ib_udata* /*udata*/) {
    Driver& driver = driver_of(qp->device);
    const Call call = module_call("ib_destroy_qp");
    user::Owned<transport::SharedSends> sends;
    user::Owned<transport::SharedReceives> receives;
    AdapterLock lock(driver.adapter, call);
    if (as<Qp>(qp).queue_pair != nullptr) {
        iwarp::retire_qp(*as<Qp>(qp).queue_pair, lock, call);
    }
    QueuePair* queue_pair = std::exchange(as<Qp>(qp).queue_pair, nullptr);
    if (queue_pair == nullptr) {
        return -EINVAL;
    }
    sends.reset(queue_pair->shared_sends);
    receives.reset(queue_pair->receives.shared);
    driver.adapter.destroy_queue_pair(*queue_pair);
    --driver.census.qp;
    driver.forget_events(lock, qp, call);
    // `ib_free_cq` stops its poller before it destroys the CQ, so a late interrupt would start it again.
    for (ib_cq* cq : {qp->send_cq, qp->recv_cq}) {
        state_of(cq)->interrupt.synchronize(lock, call);
        --state_of(cq)->users;
    }
    if (qp->srq != nullptr) {
        --as<Srq>(qp->srq).users;
    }
    return 0;
}

int share_queues(Qp& qp, ib_qp_cap& capacity, ib_udata& udata) {
    transport::Adapter& adapter = driver_of(qp.base.device).adapter;
    user::Owned<transport::SharedSends> sends;
    user::Owned<transport::SharedReceives> receives;
    if (const int error = user::abi_of(adapter.traits).make_qp(qp.base, capacity, udata, sends, receives)) {
        return error;
    }
    const AdapterLock lock(adapter, module_call("ibv_create_qp"));
    qp.queue_pair->capacity = capacity;
    qp.queue_pair->shared_sends = sends.release();
    qp.queue_pair->receives.shared = receives.release();
    return 0;
}

int create_qp(ib_qp* qp, ib_qp_init_attr* init, ib_udata* udata) {
    if (const int error = create_queue_pair(qp, init); error != 0 || udata == nullptr) {
        return error;
    }
    const int error = share_queues(as<Qp>(qp), init->cap, *udata);
    if (error != 0) {
        destroy_qp(qp, udata);
    }
    return error;
}

bool is_valid_transition(const QueuePair& queue_pair, ib_qp_type type, const ib_qp_attr& changes, int mask) {
    const Traits& traits = queue_pair.adapter.traits;
    const bool claims = (mask & IB_QP_CUR_STATE) != 0;
    const bool moves = (mask & IB_QP_STATE) != 0;
    const ib_qp_state from = claims ? changes.cur_qp_state : queue_pair.state();
    const ib_qp_state to = moves ? changes.qp_state : from;
    if (static_cast<unsigned>(from) > IB_QPS_ERR || static_cast<unsigned>(to) > IB_QPS_ERR) {
        return false;
    }
    if (traits.quirks.cur_state == CurState::compare && from != queue_pair.state()) {
        return kernel::refuse(false, "cur_qp_state is not the QP's state");
    }
    if ((traits.quirks.refuse_reset_to_reset && from == IB_QPS_RESET && to == IB_QPS_RESET) ||
        (to == IB_QPS_SQD && !traits.capabilities.sq_drain)) {
        return kernel::refuse(false, "this device lacks {}", to == IB_QPS_SQD ? "SQD" : "the step from RESET to RESET");
    }
    if (!moves && traits.quirks.stateless_modify_unchecked) {
        return true;
    }
    const bool still_draining = from == IB_QPS_SQD && queue_pair.attributes.sq_draining != 0;
    return ib_modify_qp_is_ok(from, to, type, mask) && (!still_draining || to == IB_QPS_ERR || to == IB_QPS_RESET ||
                                                        kernel::refuse(false, "the send queue is still draining"));
}

bool are_valid_values(const QueuePair& queue_pair, const ib_qp_attr& changes, int mask) {
    using kernel::refuse;
    const Limits& limits = queue_pair.adapter.traits.limits;
    const auto lacks = [&](int bit) { return (mask & bit) == 0; };
    const auto within = [&](int bit, const char* name, std::int64_t value, std::int64_t limit) {
        return lacks(bit) || kernel::is_within(name, value, limit);
    };
    const int mtu = ib_mtu_enum_to_int(changes.path_mtu);
    return (lacks(IB_QP_PORT) || changes.port_num == only_port ||
            refuse(false, "there is no port {}", changes.port_num)) &&
           within(IB_QP_PKEY_INDEX, "pkey_index", changes.pkey_index, 0) &&
           (lacks(IB_QP_ACCESS_FLAGS) || (changes.qp_access_flags & ~qp_rights) == 0 ||
            refuse(false, "qp_access_flags {:#x} has unknown bits", changes.qp_access_flags)) &&
           (lacks(IB_QP_AV) || is_routable(changes.ah_attr)) &&
           (lacks(IB_QP_PATH_MTU) || mtu > 0 ||
            refuse(false, "path_mtu {} is no IBV_MTU_ value", static_cast<int>(changes.path_mtu))) &&
           within(IB_QP_PATH_MTU, "path_mtu", mtu, limits.max_mtu) &&
           within(IB_QP_TIMEOUT, "timeout", changes.timeout, largest_timer_code) &&
           within(IB_QP_MIN_RNR_TIMER, "min_rnr_timer", changes.min_rnr_timer, largest_timer_code) &&
           within(IB_QP_RETRY_CNT, "retry_cnt", changes.retry_cnt, most_retries) &&
           within(IB_QP_RNR_RETRY, "rnr_retry", changes.rnr_retry, most_retries) &&
           within(IB_QP_MAX_QP_RD_ATOMIC, "max_rd_atomic", changes.max_rd_atomic, limits.max_qp_init_rd_atom) &&
           within(IB_QP_MAX_DEST_RD_ATOMIC, "max_dest_rd_atomic", changes.max_dest_rd_atomic, limits.max_qp_rd_atom) &&
           within(IB_QP_DEST_QPN, "dest_qp_num", changes.dest_qp_num, IB_QPN_MASK) &&
           within(IB_QP_PATH_MIG_STATE, "path_mig_state", static_cast<unsigned>(changes.path_mig_state),
                  IB_MIG_ARMED) &&
           ((lacks(IB_QP_ALT_PATH) &&
             (lacks(IB_QP_PATH_MIG_STATE) || queue_pair.adapter.traits.capabilities.path_migration)) ||
            refuse(false, "this device has no path migration"));
}

int modify_roce_qp(Driver& driver, Qp& qp, const ib_qp_attr& changes, int mask) {
    QueuePair& queue_pair = *qp.queue_pair;
    if (!is_valid_transition(queue_pair, qp.base.qp_type, changes, mask) ||
        !are_valid_values(queue_pair, changes, mask)) {
        return -EINVAL;
    }
    if ((mask & IB_QP_AV) != 0) {
        queue_pair.route = route_of(driver, changes.ah_attr);
        const std::uint32_t peer =
            (mask & IB_QP_DEST_QPN) != 0 ? changes.dest_qp_num : queue_pair.attributes.dest_qp_num;
        queue_pair.route.source_port = rdma_get_udp_sport(queue_pair.route.flow_label, queue_pair.number, peer);
    }
    queue_pair.modify(changes, mask);
    // The reference to the GID is the core's.
    queue_pair.attributes.ah_attr.grh.sgid_attr = nullptr;
    return 0;
}

int modify_qp(ib_qp* qp, ib_qp_attr* changes, int mask, ib_udata* /*udata*/) {
    if ((mask & ~IB_QP_ATTR_STANDARD_BITS) != 0) {
        return -EOPNOTSUPP;
    }
    Driver& driver = driver_of(qp->device);
    const Call call = module_call("ib_modify_qp");
    const DoorbellLock lock(driver.adapter, call);
    if (!check::use(qp, call) || as<Qp>(qp).queue_pair == nullptr) {
        return -EINVAL;
    }
    return driver.adapter.traits.transport == Transport::iwarp
               ? iwarp::modify_qp(*as<Qp>(qp).queue_pair, *changes, mask)
               : modify_roce_qp(driver, as<Qp>(qp), *changes, mask);
}

int query_qp(ib_qp* qp, ib_qp_attr* attributes, int /*mask*/, ib_qp_init_attr* init) {
    const Call call = module_call("ib_query_qp");
    const AdapterLock lock(driver_of(qp->device).adapter, call, engine::Action::read);
    const QueuePair* queue_pair = as<Qp>(qp).queue_pair;
    if (!check::use(qp, call) || queue_pair == nullptr) {
        return -EINVAL;
    }
    *attributes = queue_pair->attributes;
    if (queue_pair->state() == IB_QPS_ERR) {
        attributes->qp_state = queue_pair->stream.ended_in;
    }
    attributes->cur_qp_state = attributes->qp_state;
    attributes->sq_psn = queue_pair->send.next_psn;
    attributes->rq_psn = queue_pair->responder.expected_psn;
    attributes->cap = queue_pair->capacity;
    *init = {.event_handler = qp->registered_event_handler,
             .qp_context = qp->qp_context,
             .send_cq = qp->send_cq,
             .recv_cq = qp->recv_cq,
             .srq = qp->srq,
             .xrcd = nullptr,
             .cap = queue_pair->capacity,
             .sq_sig_type = queue_pair->signal_all ? IB_SIGNAL_ALL_WR : IB_SIGNAL_REQ_WR,
             .qp_type = qp->qp_type,
             .create_flags = 0,
             .port_num = only_port,
             .rwq_ind_tbl = nullptr,
             .source_qpn = 0};
    return 0;
}

}  // namespace

void add_qp_ops(ib_device_ops& ops, const Traits& /*traits*/) {
    ops.size_ib_qp = sizeof(Qp);
    ops.create_qp = create_qp;
    ops.modify_qp = modify_qp;
    ops.query_qp = query_qp;
    ops.destroy_qp = destroy_qp;
}

}  // namespace verbsim::drivers::mock
