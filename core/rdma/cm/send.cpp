// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// What an endpoint's owner can ask for, in each state.
#include <cerrno>

#include "core/rdma/cm/internal.hpp"

namespace verbsim::rdma::cm {
namespace {

/// Cuts each value down to its field in a real message.
ConnectionParameters as_sent(ConnectionParameters params) {
    constexpr u32 low_24_bits = 0xffffff;
    params.qp_num &= low_24_bits;
    params.psn &= low_24_bits;
    params.ece.vendor_id &= low_24_bits;
    return params;
}

bool has_request(const Endpoint& endpoint) {
    return endpoint.state == State::req_received || endpoint.state == State::req_held;
}

int reject(Endpoint& endpoint, int reason, Bytes private_data) {
    Message message = message_from(endpoint, Type::rej, private_data);
    message.status = reason;
    message.answers_request = has_request(endpoint);
    if (endpoint.state == State::rep_sent) {
        enter_timewait(endpoint);
    } else if (has_request(endpoint) || endpoint.state == State::req_sent || endpoint.state == State::rep_received) {
        become_idle(endpoint);
    } else {
        return -EINVAL;
    }
    post(message);
    return 0;
}

void answer_sidr(Endpoint& endpoint, ib_cm_sidr_status status, Bytes private_data) {
    Message message = message_from(endpoint, Type::sidr_rep, private_data);
    message.status = status;
    become_idle(endpoint);
    post(message);
}

}  // namespace

Message message_from(const Endpoint& endpoint, Type type, Bytes private_data) {
    Message message{.type = type,
                    .sender = endpoint.local_id,
                    .receiver = endpoint.remote_id,
                    .cpu = endpoint.cpu,
                    .path = endpoint.path,
                    .guid = endpoint.device->node_guid,
                    .ack_delay = endpoint.device->attrs.local_ca_ack_delay,
                    .qp_type = endpoint.qp_type,
                    .params = endpoint.local};
    std::copy(private_data.begin(), private_data.end(), message.private_data.begin());
    return message;
}

void abandon(Endpoint& endpoint) {
    stop_resending(endpoint);
    switch (endpoint.state) {
        case State::req_sent:
            reject(endpoint, IB_CM_REJ_TIMEOUT, {});
            break;
        case State::req_received:
        case State::req_held:
        case State::rep_sent:
        case State::rep_received:
            reject(endpoint, IB_CM_REJ_CONSUMER_DEFINED, {});
            break;
        case State::established:
            post(message_from(endpoint, Type::dreq));
            break;
        case State::dreq_received:
            post(message_from(endpoint, Type::drep));
            break;
        case State::sidr_req_received:
            answer_sidr(endpoint, IB_SIDR_REJECT, {});
            break;
        default:
            break;
    }
    endpoint.state = State::idle;
}

int send_request(Endpoint& endpoint, const sa_path_rec& path, const ib_gid_attr* gid, ib_qp_type qp_type,
                 const ConnectionParameters& params, Bytes private_data) {
    const bool datagram = qp_type == IB_QPT_UD;
    if ((!datagram && qp_type != IB_QPT_RC && qp_type != IB_QPT_UC && qp_type != IB_QPT_XRC_INI) ||
        private_data.size() > (datagram ? IB_CM_SIDR_REQ_PRIVATE_DATA_SIZE : IB_CM_REQ_PRIVATE_DATA_SIZE)) {
        return -EINVAL;
    }
    if (const int error = set_path(endpoint, path, gid)) {
        return error;
    }
    const kernel::SpinlockIrqsaveGuard held(endpoint.lock);
    endpoint.qp_type = qp_type;
    endpoint.local = as_sent(params);
    endpoint.state = datagram ? State::sidr_req_sent : State::req_sent;
    endpoint.patience_ms += datagram ? 0 : 2 * milliseconds_of(path.packet_life_time);
    post_until_answered(endpoint, message_from(endpoint, datagram ? Type::sidr_req : Type::req, private_data),
                        endpoint.patience_ms);
    return 0;
}

int send_rep(Endpoint& endpoint, const ConnectionParameters& params, Bytes private_data) {
    const kernel::SpinlockIrqsaveGuard held(endpoint.lock);
    if (private_data.size() > IB_CM_REP_PRIVATE_DATA_SIZE || !has_request(endpoint)) {
        return -EINVAL;
    }
    // The side that asks sets the retry count for both.
    endpoint.local = as_sent(params);
    endpoint.local.retry_count = endpoint.remote.retry_count;
    endpoint.state = State::rep_sent;
    post_until_answered(endpoint, message_from(endpoint, Type::rep, private_data), endpoint.patience_ms);
    return 0;
}

int send_rtu(Endpoint& endpoint) {
    const kernel::SpinlockIrqsaveGuard held(endpoint.lock);
    if (endpoint.state != State::rep_received) {
        return -EINVAL;
    }
    endpoint.state = State::established;
    post(message_from(endpoint, Type::rtu));
    return 0;
}

int send_rej(Endpoint& endpoint, int reason, Bytes private_data) {
    const kernel::SpinlockIrqsaveGuard held(endpoint.lock);
    return private_data.size() > IB_CM_REJ_PRIVATE_DATA_SIZE ? -EINVAL : reject(endpoint, reason, private_data);
}

int send_sidr_rep(Endpoint& endpoint, ib_cm_sidr_status status, const ConnectionParameters& params,
                  Bytes private_data) {
    const kernel::SpinlockIrqsaveGuard held(endpoint.lock);
    if (private_data.size() > IB_CM_SIDR_REP_PRIVATE_DATA_SIZE || endpoint.state != State::sidr_req_received) {
        return -EINVAL;
    }
    endpoint.local = as_sent(params);
    answer_sidr(endpoint, status, private_data);
    return 0;
}

int disconnect(Endpoint& endpoint) {
    const kernel::SpinlockIrqsaveGuard held(endpoint.lock);
    if (endpoint.state == State::established) {
        endpoint.state = State::dreq_sent;
        post_until_answered(endpoint, message_from(endpoint, Type::dreq), endpoint.patience_ms);
    } else if (endpoint.state == State::dreq_received) {
        enter_timewait(endpoint);
        post(message_from(endpoint, Type::drep));
    } else {
        return -EINVAL;
    }
    return 0;
}

void hold_request(Endpoint& endpoint) {
    const kernel::SpinlockIrqsaveGuard held(endpoint.lock);
    if (endpoint.state == State::req_received) {
        endpoint.state = State::req_held;
    }
}

int establish(Endpoint& endpoint) {
    const kernel::SpinlockIrqsaveGuard held(endpoint.lock);
    if (endpoint.state != State::rep_sent) {
        return endpoint.state == State::established ? -EISCONN : -EINVAL;
    }
    stop_resending(endpoint);
    endpoint.state = State::established;
    post_local(endpoint, Type::user_established, 0);
    return 0;
}

}  // namespace verbsim::rdma::cm
