// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// rdma_cm over iw_cm.
#include "core/rdma/cma/id.hpp"

namespace verbsim::rdma::cma {
namespace {

rdma_cm_event_type outcome_of_connect(int status) {
    switch (status) {
        case 0:
            return RDMA_CM_EVENT_ESTABLISHED;
        case -ECONNREFUSED:
        case -ECONNRESET:
            return RDMA_CM_EVENT_REJECTED;
        case -ETIMEDOUT:
            return RDMA_CM_EVENT_UNREACHABLE;
        default:
            return RDMA_CM_EVENT_CONNECT_ERROR;
    }
}

rdma_cm_event event_from(const iw_cm_event& cause, rdma_cm_event_type type) {
    rdma_cm_event event = blank_event(type);
    event.status = type != RDMA_CM_EVENT_CONNECT_REQUEST ? cause.status : 0;
    event.param.conn.private_data = cause.private_data;
    event.param.conn.private_data_len = cause.private_data_len;
    if (type == RDMA_CM_EVENT_CONNECT_REQUEST || type == RDMA_CM_EVENT_ESTABLISHED) {
        event.param.conn.initiator_depth = cause.ird;
        event.param.conn.responder_resources = cause.ord;
    }
    return event;
}

void take_addresses(Id& id, iw_cm_event& cause) {
    for (auto [own, told] : {std::pair{&id.source(), &cause.local_addr}, {&id.destination(), &cause.remote_addr}}) {
        if (IpAddress::in(*told).is_ip()) {
            *own = IpAddress::from(&IpAddress::in(*told).any);
        }
    }
}

[[gnu::noinline]] int cma_iw_handler(iw_cm_id* iwarp_id, iw_cm_event* cause) {
    Id& id = *static_cast<Id*>(iwarp_id->context);
    mutex_lock(&id.handler_mutex);
    if (state_of(id) != State::connect || cause->event == IW_CM_EVENT_DISCONNECT) {
        mutex_unlock(&id.handler_mutex);
        return 0;
    }
    rdma_cm_event_type type =
        cause->event == IW_CM_EVENT_CLOSE ? RDMA_CM_EVENT_DISCONNECTED : RDMA_CM_EVENT_ESTABLISHED;
    if (cause->event == IW_CM_EVENT_CONNECT_REPLY) {
        take_addresses(id, *cause);
        type = outcome_of_connect(cause->status);
    }
    rdma_cm_event event = event_from(*cause, type);
    return deliver_and_unlock(id, event);
}

[[gnu::noinline]] int iw_conn_req_handler(iw_cm_id* iwarp_id, iw_cm_event* cause) {
    Id& listener = *static_cast<Id*>(iwarp_id->context);
    mutex_lock(&listener.handler_mutex);
    if (state_of(listener) != State::listen) {
        mutex_unlock(&listener.handler_mutex);
        return -ECONNABORTED;
    }
    Id& child = create_child(listener, RDMA_PS_TCP, IB_QPT_RC);
    take_addresses(child, *cause);
    int verdict = rdma_translate_ip(&child.source().any, &child.link());
    if (verdict == 0 && attach_by_source(child, listener.bound_device) != 0) {
        verdict = attach_by_source(child);
    }
    if (verdict == 0) {
        track(child);
        child.iwarp_id = iwarp_id;
        iwarp_id->context = &child;
        iwarp_id->cm_handler = cma_iw_handler;
        rdma_cm_event event = event_from(*cause, RDMA_CM_EVENT_CONNECT_REQUEST);
        verdict = cma_cm_event_handler(child, event);
    }
    return finish_request(listener, child, verdict);
}

int create_iwarp_id(Id& id, iw_cm_handler handler) {
    iw_cm_id* created = iw_create_cm_id(id.device, handler, &id);
    if (IS_ERR(created)) {
        return PTR_ERR(created);
    }
    const int tos = options_of(id).tos;
    created->tos = static_cast<u8>(std::max(tos, 0));
    created->tos_set = tos >= 0;
    created->local_addr = id.source().storage;
    id.iwarp_id = created;
    return 0;
}

int destroy_after(int error, Id& id) {
    if (error != 0) {
        iw_destroy_cm_id(id.iwarp_id);
        id.iwarp_id = nullptr;
    }
    return error;
}

iw_cm_conn_param offer_of(const Id& id, const rdma_conn_param* parameters) {
    if (parameters == nullptr) {
        return {.qpn = id.qp_num};
    }
    return {.private_data = parameters->private_data,
            .private_data_len = parameters->private_data_len,
            .ord = parameters->initiator_depth,
            .ird = parameters->responder_resources,
            .qpn = id.qp_num};
}

}  // namespace

int listen_on_iwarp(Id& id) {
    if (const int error = create_iwarp_id(id, iw_conn_req_handler)) {
        return error;
    }
    id.iwarp_id->afonly = id.family_only;
    return destroy_after(iw_cm_listen(id.iwarp_id, id.backlog), id);
}

int connect_on_iwarp(Id& id, const rdma_conn_param* parameters) {
    if (const int error = create_iwarp_id(id, cma_iw_handler)) {
        return error;
    }
    id.iwarp_id->remote_addr = id.destination().storage;
    iw_cm_conn_param offer = offer_of(id, parameters);
    const int error = move_qp_to_rtr(id, parameters);
    return destroy_after(error != 0 ? error : iw_cm_connect(id.iwarp_id, &offer), id);
}

int accept_on_iwarp(Id& id, const rdma_conn_param* parameters) {
    iw_cm_conn_param offer = offer_of(id, parameters);
    const int error = parameters != nullptr ? move_qp_to_rtr(id, parameters) : -EINVAL;
    return error != 0 ? error : iw_cm_accept(id.iwarp_id, &offer);
}

}  // namespace verbsim::rdma::cma
