// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// rdma_cm over the IB CM.
#include <algorithm>
#include <cstring>

#include "core/abi/slab.h"
#include "core/rdma/cma/id.hpp"

namespace verbsim::rdma::cma {
namespace {

using cm::Message;
using cm::Type;

/// What rdma_cm puts before the consumer's private data in a request: annex A11 of the InfiniBand specification.
/// An IPv4 address takes the last four bytes of its field.
struct IpHeader {
    u8 version;
    u8 ip_version;
    __be16 source_port;
    in6_addr source;
    in6_addr destination;
};
static_assert(sizeof(IpHeader) == 36);

in6_addr field_of(const IpAddress& address) {
    in6_addr field{};
    if (address.family() == AF_INET6) {
        return address.v6.sin6_addr;
    }
    field.s6_addr32[3] = address.v4.sin_addr.s_addr;
    return field;
}

IpAddress address_in(const IpHeader& header, const in6_addr& field, u16 port) {
    IpAddress address{};
    if (header.ip_version >> 4U == 6) {
        address.v6 = {.sin6_family = AF_INET6, .sin6_addr = field};
    } else {
        address.v4 = {.sin_family = AF_INET, .sin_addr = {field.s6_addr32[3]}};
    }
    address.set_port(port);
    return address;
}

cm::ConnectionParameters parameters_of(const Id& id, const rdma_conn_param& parameters) {
    constexpr u8 most_retries = 7;
    return {.qp_num = id.qp_num,
            .psn = id.psn,
            .responder_resources = parameters.responder_resources,
            .initiator_depth = parameters.initiator_depth,
            .retry_count = std::min(parameters.retry_count, most_retries),
            .rnr_retry_count = std::min(parameters.rnr_retry_count, most_retries),
            .flow_control = (parameters.flow_control & 1U) != 0,
            .srq = id.has_srq,
            .ece = id.ece};
}

/// Tells the consumer the peer's params, turned round to its own point of view.
void describe_offer(rdma_cm_event& event, const Message& message, std::size_t skipped_bytes, std::size_t total_bytes) {
    const cm::ConnectionParameters& params = message.params;
    event.param.conn = {.private_data = &message.private_data[skipped_bytes],
                        .private_data_len = static_cast<u8>(total_bytes - skipped_bytes),
                        .responder_resources = params.initiator_depth,
                        .initiator_depth = params.responder_resources,
                        .flow_control = static_cast<u8>(params.flow_control),
                        .retry_count = message.type == Type::req ? params.retry_count : u8{0},
                        .rnr_retry_count = params.rnr_retry_count,
                        .srq = static_cast<u8>(params.srq),
                        .qp_num = params.qp_num};
    event.ece = params.ece;
}

/// A Q_Key that has been chosen cannot change.
int set_qkey(Id& id, u32 qkey) {
    if (qkey == 0 || (id.qkey != 0 && id.qkey != qkey)) {
        return -EINVAL;
    }
    id.qkey = qkey;
    return 0;
}

/// The active side's answer to a REP.
int confirm(Id& id) {
    int error = move_qp_to_rtr(id, nullptr);
    error = error != 0 ? error : move_qp_to_rts(id, nullptr);
    error = error != 0 ? error : cm::send_rtu(*id.endpoint);
    if (error != 0) {
        move_qp_to_error(id);
        cm::send_rej(*id.endpoint, IB_CM_REJ_CONSUMER_DEFINED, {});
    }
    return error;
}

void on_sidr_rep(Id& id, const Message& message, rdma_cm_event& event) {
    event.param.ud.private_data = message.private_data.data();
    event.param.ud.private_data_len = IB_CM_SIDR_REP_PRIVATE_DATA_SIZE;
    if (message.status != IB_SIDR_SUCCESS) {
        event.event = RDMA_CM_EVENT_UNREACHABLE;
        event.status = message.status;
    } else if ((event.status = set_qkey(id, message.params.qkey)) != 0) {
        event.event = RDMA_CM_EVENT_ADDR_ERROR;
    } else {
        // The endpoint's reference to the GID outlasts the event.
        event.param.ud.ah_attr = id.endpoint->address;
        event.param.ud.qp_num = message.params.qp_num;
        event.param.ud.qkey = message.params.qkey;
    }
}

/// Acts on the message, and says whether the consumer is to hear of it.
bool translate(Id& id, const Message& message, rdma_cm_event& event) {
    if (state_of(id) != (message.type == Type::timewait_exit ? State::disconnect : State::connect)) {
        return false;
    }
    event.event = RDMA_CM_EVENT_ESTABLISHED;
    switch (message.type) {
        case Type::rep:
            describe_offer(event, message, 0, IB_CM_REP_PRIVATE_DATA_SIZE);
            if (id.qp == nullptr) {
                event.event = RDMA_CM_EVENT_CONNECT_RESPONSE;
            } else if ((event.status = confirm(id)) != 0) {
                event.event = RDMA_CM_EVENT_CONNECT_ERROR;
            }
            return true;
        case Type::sidr_rep:
            on_sidr_rep(id, message, event);
            return true;
        case Type::rej:
            move_qp_to_error(id);
            event.event = RDMA_CM_EVENT_REJECTED;
            event.status = message.status;
            event.param.conn.private_data = message.private_data.data();
            event.param.conn.private_data_len = IB_CM_REJ_PRIVATE_DATA_SIZE;
            return true;
        case Type::connect_unanswered:
            event.event = RDMA_CM_EVENT_UNREACHABLE;
            event.status = -ETIMEDOUT;
            return true;
        case Type::disconnect_unanswered:
            event.status = -ETIMEDOUT;
            [[fallthrough]];
        case Type::dreq:
        case Type::drep:
            event.event = RDMA_CM_EVENT_DISCONNECTED;
            return change_state(id, State::connect, State::disconnect);
        case Type::timewait_exit:
            event.event = RDMA_CM_EVENT_TIMEWAIT_EXIT;
            return true;
        default:
            return message.type == Type::rtu || message.type == Type::user_established;
    }
}

[[gnu::noinline]] int cma_ib_handler(cm::Endpoint& endpoint, const Message& message) {
    Id& id = *static_cast<Id*>(endpoint.context);
    rdma_cm_event event = blank_event();
    mutex_lock(&id.handler_mutex);
    if (translate(id, message, event)) {
        return deliver_and_unlock(id, event);
    }
    mutex_unlock(&id.handler_mutex);
    return 0;
}

/// Binds `child` to the way that the request came, and offers it to the consumer.
int offer(Id& child, Id& listener, cm::Endpoint& endpoint, const Message& request) {
    int error = rdma_translate_ip(&child.source().any, &child.link());
    error = error != 0 ? error : attach_by_source(child, listener.bound_device);
    if (error != 0) {
        return error;
    }
    track(child);
    rdma_cm_event event = blank_event(RDMA_CM_EVENT_CONNECT_REQUEST);
    if (request.type == Type::req) {
        child.route.path_rec = new (kmalloc(sizeof(sa_path_rec), GFP_KERNEL)) sa_path_rec(request.path);
        child.route.num_pri_alt_paths = 1;
        std::memcpy(child.link().dst_dev_addr, request.path.dgid.raw, sizeof(ib_gid));
        describe_offer(event, request, sizeof(IpHeader), IB_CM_REQ_PRIVATE_DATA_SIZE);
    } else {
        event.param.ud.private_data = &request.private_data[sizeof(IpHeader)];
        event.param.ud.private_data_len = IB_CM_SIDR_REQ_PRIVATE_DATA_SIZE - sizeof(IpHeader);
    }
    child.endpoint = &endpoint;
    endpoint.context = &child;
    endpoint.handler = cma_ib_handler;
    return cma_cm_event_handler(child, event);
}

/// Needs the listener's `handler_mutex`, and drops it.
int admit(Id& listener, cm::Endpoint& endpoint, const Message& request, const IpHeader& header) {
    Id& child = create_child(listener, listener.ps, request.qp_type);
    child.source() = address_in(header, header.destination, listener.source().port());
    child.destination() = address_in(header, header.source, ntohs(header.source_port));
    const int verdict = offer(child, listener, endpoint, request);
    if (verdict == 0) {
        cm::hold_request(endpoint);
    }
    return finish_request(listener, child, verdict);
}

[[gnu::noinline]] int cma_ib_req_handler(cm::Endpoint& endpoint, const Message& request) {
    IpHeader header{};
    std::memcpy(&header, request.private_data.data(), sizeof(header));
    Id* listener =
        find_listener(*endpoint.device, be64toh(request.path.service_id), address_in(header, header.destination, 0));
    if (listener == nullptr) {
        return -EINVAL;
    }
    int verdict = -EINVAL;
    // A QP type of 0 accepts any.
    if (listener->qp_type == request.qp_type || listener->qp_type == ib_qp_type{}) {
        mutex_lock(&listener->handler_mutex);
        if (state_of(*listener) == State::listen) {
            verdict = admit(*listener, endpoint, request, header);
        } else {
            mutex_unlock(&listener->handler_mutex);
        }
    }
    listener->users.put();
    return verdict;
}

}  // namespace

void listen_on_roce(Id& id) {
    id.listens_on_roce = true;
    cm::listen(*id.device, rdma_get_service_id(&id, &id.source().any), cma_ib_req_handler);
}

void stop_listening_on_roce(Id& id) {
    cm::stop_listening(*id.device, rdma_get_service_id(&id, &id.source().any));
}

int connect_on_roce(Id& id, const rdma_conn_param& parameters, Bytes private_data) {
    const IpHeader header{.ip_version = static_cast<u8>((id.source().family() == AF_INET6 ? 6U : 4U) << 4U),
                          .source_port = htons(id.source().port()),
                          .source = field_of(id.source()),
                          .destination = field_of(id.destination())};
    std::array<u8, sizeof(header) + UINT8_MAX> payload{};
    std::memcpy(payload.data(), &header, sizeof(header));
    std::copy(private_data.begin(), private_data.end(), &payload[sizeof(header)]);
    sa_path_rec path = *id.route.path_rec;
    path.service_id = rdma_get_service_id(&id, &id.destination().any);

    id.endpoint = &cm::create_endpoint(*id.device, id.port_num, cma_ib_handler, &id);
    const int error =
        cm::send_request(*id.endpoint, path, id.link().sgid_attr, id.qp_type, parameters_of(id, parameters),
                         Bytes(payload).first(sizeof(header) + parameters.private_data_len));
    if (error != 0) {
        cm::ib_destroy_cm_id(*std::exchange(id.endpoint, nullptr));
    }
    return error;
}

int accept_on_roce(Id& id, const rdma_conn_param* parameters, Bytes private_data) {
    if (id.qp_type == IB_QPT_UD) {
        if (parameters == nullptr || parameters->qkey == 0) {
            use_default_qkey(id);
        } else if (const int error = set_qkey(id, parameters->qkey)) {
            return error;
        }
        return cm::send_sidr_rep(*id.endpoint, IB_SIDR_SUCCESS, {.qp_num = id.qp_num, .qkey = id.qkey}, private_data);
    }
    if (parameters == nullptr) {
        return confirm(id);
    }
    int error = move_qp_to_rtr(id, parameters);
    error = error != 0 ? error : move_qp_to_rts(id, parameters);
    return error != 0 ? error : cm::send_rep(*id.endpoint, parameters_of(id, *parameters), private_data);
}

int reject_on_roce(Id& id, u8 reason, Bytes private_data) {
    return id.qp_type == IB_QPT_UD ? cm::send_sidr_rep(*id.endpoint, IB_SIDR_REJECT, {}, private_data)
                                   : cm::send_rej(*id.endpoint, reason, private_data);
}

}  // namespace verbsim::rdma::cma
