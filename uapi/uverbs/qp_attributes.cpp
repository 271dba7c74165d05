// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "uapi/uverbs/qp_attributes.hpp"

#include "core/kernel/reasons.hpp"
#include "uapi/nldev/nldev.hpp"
#include "uapi/services.hpp"
#include "uapi/uverbs/address.hpp"

namespace verbsim::uapi::uverbs {
namespace {

/// Checks that the ports in a request exist and agree. Outside the step to RTR, an address brings its port with it.
bool settle_ports(const ib_qp& qp, ib_uverbs_modify_qp& request) {
    const auto sets = [&](u32 attribute) { return (request.attr_mask & attribute) != 0; };
    const auto exists = [&](u8 port) {
        return rdma_is_port_valid(qp.device, port) ||
               kernel::refuse(false, "there is no port {}; port_num and ah_attr.port_num count from 1", port);
    };
    if ((sets(IB_QP_PORT) && !exists(request.port_num)) ||
        (sets(IB_QP_ALT_PATH) &&
         !(exists(request.alt_port_num) && request.alt_port_num == request.alt_dest.port_num))) {
        return false;
    }
    if (!sets(IB_QP_AV)) {
        return true;
    }
    const u8 port = request.dest.port_num;
    if (sets(IB_QP_STATE) && request.qp_state == IB_QPS_RTR) {
        return exists(port) && port == qp.port;
    }
    if (!sets(IB_QP_PORT)) {
        request.attr_mask |= IB_QP_PORT;
        request.port_num = port;
    }
    return exists(port) && port == request.port_num;
}

/// The driver sees zero for each attribute that is not in the mask.
ib_qp_attr attributes_from_user(const ib_device& device, const ib_uverbs_modify_qp& from, u32 rate_limit) {
    ib_qp_attr to{};
    const auto copy = [&]<class Field>(u32 attribute, Field& field, auto value) {
        if ((from.attr_mask & attribute) != 0) {
            field = static_cast<Field>(value);
        }
    };
    copy(IB_QP_STATE, to.qp_state, from.qp_state);
    copy(IB_QP_CUR_STATE, to.cur_qp_state, from.cur_qp_state);
    copy(IB_QP_EN_SQD_ASYNC_NOTIFY, to.en_sqd_async_notify, from.en_sqd_async_notify);
    copy(IB_QP_ACCESS_FLAGS, to.qp_access_flags, from.qp_access_flags);
    copy(IB_QP_PKEY_INDEX, to.pkey_index, from.pkey_index);
    copy(IB_QP_PORT, to.port_num, from.port_num);
    copy(IB_QP_QKEY, to.qkey, from.qkey);
    copy(IB_QP_PATH_MTU, to.path_mtu, from.path_mtu);
    copy(IB_QP_TIMEOUT, to.timeout, from.timeout);
    copy(IB_QP_RETRY_CNT, to.retry_cnt, from.retry_cnt);
    copy(IB_QP_RNR_RETRY, to.rnr_retry, from.rnr_retry);
    copy(IB_QP_RQ_PSN, to.rq_psn, from.rq_psn);
    copy(IB_QP_MAX_QP_RD_ATOMIC, to.max_rd_atomic, from.max_rd_atomic);
    copy(IB_QP_ALT_PATH, to.alt_port_num, from.alt_port_num);
    copy(IB_QP_ALT_PATH, to.alt_pkey_index, from.alt_pkey_index);
    copy(IB_QP_ALT_PATH, to.alt_timeout, from.alt_timeout);
    copy(IB_QP_MIN_RNR_TIMER, to.min_rnr_timer, from.min_rnr_timer);
    copy(IB_QP_SQ_PSN, to.sq_psn, from.sq_psn);
    copy(IB_QP_MAX_DEST_RD_ATOMIC, to.max_dest_rd_atomic, from.max_dest_rd_atomic);
    copy(IB_QP_PATH_MIG_STATE, to.path_mig_state, from.path_mig_state);
    copy(IB_QP_DEST_QPN, to.dest_qp_num, from.dest_qp_num);
    copy(IB_QP_RATE_LIMIT, to.rate_limit, rate_limit);
    if ((from.attr_mask & IB_QP_AV) != 0) {
        to.ah_attr = address_from_user(device, from.dest);
    }
    if ((from.attr_mask & IB_QP_ALT_PATH) != 0) {
        to.alt_ah_attr = address_from_user(device, from.alt_dest);
    }
    return to;
}

int apply_change(Command& command, ib_uverbs_modify_qp& request, u32 known_attributes, u32 rate_limit) {
    constexpr u32 controlled_qkey = 0x8000'0000;
    const auto sets = [&](u32 attribute) { return (request.attr_mask & attribute) != 0; };
    Held<ib_qp> qp;
    if (const int error = sets(~known_attributes) ? -EOPNOTSUPP : qp.take(command, qp_type, request.qp_handle)) {
        return error;
    }
    if (!settle_ports(*qp.get(), request) || (sets(IB_QP_STATE) && request.qp_state > IB_QPS_ERR) ||
        (sets(IB_QP_CUR_STATE) && request.cur_qp_state > IB_QPS_ERR)) {
        return kernel::refuse(-EINVAL, "the ports do not agree, or a state is unknown");
    }
    if (sets(IB_QP_QKEY) && (request.qkey & controlled_qkey) != 0 && !kernel::is_privileged() &&
        !nldev::qkeys_are_for_everyone()) {
        return kernel::refuse(-EPERM, "qkey {:#x} is a controlled one", request.qkey);
    }
    ib_qp_attr attr = attributes_from_user(*qp->device, request, rate_limit);
    // The sending end of XRC has no responder.
    const u32 ignored = qp->qp_type == IB_QPT_XRC_INI ? IB_QP_MAX_DEST_RD_ATOMIC | IB_QP_MIN_RNR_TIMER : 0;
    return ib_modify_qp_with_udata(qp.get(), &attr, static_cast<int>(request.attr_mask & ~ignored),
                                   &command.driver_udata);
}

}  // namespace

int modify_qp(Command& command) {
    ib_uverbs_modify_qp request{};
    const int error = command.read_request(request);
    return error != 0 ? error : apply_change(command, request, IB_QP_ATTR_STANDARD_BITS, 0);
}

int ex_modify_qp(Command& command) {
    ib_uverbs_ex_modify_qp request{};
    int error = command.read_request(request);
    if (error != 0 || (error = apply_change(command, request.base, IB_QP_ATTR_STANDARD_BITS | IB_QP_RATE_LIMIT,
                                            request.rate_limit)) != 0) {
        return error;
    }
    return command.respond(ib_uverbs_ex_modify_qp_resp{0, command.room_for(sizeof(ib_uverbs_ex_modify_qp_resp))});
}

int query_qp(Command& command) {
    ib_uverbs_query_qp request{};
    Held<ib_qp> qp;
    ib_qp_attr attr{};
    ib_qp_init_attr init{};
    int error = command.read_request(request);
    if (error != 0 || (error = qp.take(command, qp_type, request.qp_handle)) != 0 ||
        (error = ib_query_qp(qp.get(), &attr, static_cast<int>(request.attr_mask), &init)) != 0) {
        return error;
    }
    qp.release();
    return command.respond(ib_uverbs_query_qp_resp{.dest = address_for_user(attr.ah_attr),
                                                   .alt_dest = address_for_user(attr.alt_ah_attr),
                                                   .max_send_wr = init.cap.max_send_wr,
                                                   .max_recv_wr = init.cap.max_recv_wr,
                                                   .max_send_sge = init.cap.max_send_sge,
                                                   .max_recv_sge = init.cap.max_recv_sge,
                                                   .max_inline_data = init.cap.max_inline_data,
                                                   .qkey = attr.qkey,
                                                   .rq_psn = attr.rq_psn,
                                                   .sq_psn = attr.sq_psn,
                                                   .dest_qp_num = attr.dest_qp_num,
                                                   .qp_access_flags = static_cast<u32>(attr.qp_access_flags),
                                                   .pkey_index = attr.pkey_index,
                                                   .alt_pkey_index = attr.alt_pkey_index,
                                                   .qp_state = static_cast<u8>(attr.qp_state),
                                                   .cur_qp_state = static_cast<u8>(attr.cur_qp_state),
                                                   .path_mtu = static_cast<u8>(attr.path_mtu),
                                                   .path_mig_state = static_cast<u8>(attr.path_mig_state),
                                                   .sq_draining = attr.sq_draining,
                                                   .max_rd_atomic = attr.max_rd_atomic,
                                                   .max_dest_rd_atomic = attr.max_dest_rd_atomic,
                                                   .min_rnr_timer = attr.min_rnr_timer,
                                                   .port_num = static_cast<u8>(attr.port_num),
                                                   .timeout = attr.timeout,
                                                   .retry_cnt = attr.retry_cnt,
                                                   .rnr_retry = attr.rnr_retry,
                                                   .alt_port_num = static_cast<u8>(attr.alt_port_num),
                                                   .alt_timeout = attr.alt_timeout,
                                                   .sq_sig_all = init.sq_sig_type == IB_SIGNAL_ALL_WR});
}

}  // namespace verbsim::uapi::uverbs
