// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The calls that make and end a connection, whatever the transport.
#include "core/base/call_as.hpp"
#include "core/base/export.hpp"
#include "core/check/lockdep.hpp"
#include "core/rdma/cma/id.hpp"

namespace verbsim::rdma::cma {
namespace {

Bytes private_data_of(const rdma_conn_param* parameters, Call call) {
    return parameters != nullptr ? private_bytes(parameters->private_data, parameters->private_data_len, call)
                                 : Bytes{};
}

/// A consumer that keeps its QP to itself has to name it.
void note_foreign_qp(Id& id, const rdma_conn_param& parameters) {
    id.qp_num = parameters.qp_num;
    id.has_srq = parameters.srq != 0;
}

int connect_locked(Id& id, const rdma_conn_param* parameters, Call call) {
    verbsim_assert_held(&id.handler_mutex.dep_map, -1);
    if (!change_state(id, State::route_resolved, State::connect)) {
        return -EINVAL;
    }
    if (id.qp == nullptr) {
        note_foreign_qp(id, *parameters);
    }
    const Bytes private_data = private_data_of(parameters, call);
    const int error =
        id.uses_ib_cm() ? connect_on_roce(id, *parameters, private_data) : connect_on_iwarp(id, parameters);
    if (error != 0) {
        change_state(id, State::connect, State::route_resolved);
    }
    return error;
}

bool note_ece(rdma_cm_id* cm_id, const rdma_ucm_ece& ece, Call call) {
    Id* id = live_id(cm_id, call);
    if (id != nullptr) {
        id->ece = ece;
    }
    return id != nullptr;
}

int reject(Id& id, u8 reason, Bytes private_data) {
    if (id.iwarp_id != nullptr) {
        return iw_cm_reject(id.iwarp_id, private_data.data(), static_cast<u8>(private_data.size()));
    }
    return id.endpoint != nullptr ? reject_on_roce(id, reason, private_data) : -EINVAL;
}

int accept(rdma_cm_id* cm_id, const rdma_conn_param* parameters, Call call) {
    Id* id = live_id(cm_id, call);
    if (id == nullptr) {
        return -EINVAL;
    }
    verbsim_assert_held(&id->handler_mutex.dep_map, -1);
    if (state_of(*id) != State::connect) {
        return -EINVAL;
    }
    if (id->qp == nullptr && parameters != nullptr) {
        note_foreign_qp(*id, *parameters);
    }
    const Bytes private_data = private_data_of(parameters, call);
    const int error =
        id->uses_ib_cm() ? accept_on_roce(*id, parameters, private_data) : accept_on_iwarp(*id, parameters);
    if (error != 0) {
        move_qp_to_error(*id);
        reject(*id, IB_CM_REJ_CONSUMER_DEFINED, {});
    }
    return error;
}

}  // namespace

extern "C" {

int rdma_connect(rdma_cm_id* cm_id, rdma_conn_param* parameters) {
    const Call call = caller();
    Id* id = live_id(cm_id, call);
    if (id == nullptr) {
        return -EINVAL;
    }
    lock_handler(*id, call);
    const int error = call_as(call, rdma_connect_locked, cm_id, parameters);
    mutex_unlock(&id->handler_mutex);
    return error;
}

int rdma_connect_ece(rdma_cm_id* id, rdma_conn_param* parameters, rdma_ucm_ece* ece) {
    const Call call = caller();
    return note_ece(id, *ece, call) ? call_as(call, rdma_connect, id, parameters) : -EINVAL;
}

int rdma_connect_locked(rdma_cm_id* cm_id, rdma_conn_param* parameters) {
    const Call call = caller();
    Id* id = live_id(cm_id, call);
    return id != nullptr ? connect_locked(*id, parameters, call) : -EINVAL;
}

int rdma_accept(rdma_cm_id* id, rdma_conn_param* parameters) {
    return accept(id, parameters, caller());
}

int rdma_accept_ece(rdma_cm_id* id, rdma_conn_param* parameters, rdma_ucm_ece* ece) {
    const Call call = caller();
    return note_ece(id, *ece, call) ? call_as(call, rdma_accept, id, parameters) : -EINVAL;
}

int rdma_reject(rdma_cm_id* cm_id, const void* private_data, u8 private_data_len, u8 reason) {
    const Call call = caller();
    Id* id = live_id(cm_id, call);
    return id != nullptr ? reject(*id, reason, private_bytes(private_data, private_data_len, call)) : -EINVAL;
}

int rdma_notify(rdma_cm_id* cm_id, ib_event_type event) {
    Id* id = live_id(cm_id, caller());
    if (id != nullptr && id->iwarp_id != nullptr) {
        return 0;
    }
    return id != nullptr && id->endpoint != nullptr && event == IB_EVENT_COMM_EST ? cm::establish(*id->endpoint)
                                                                                  : -EINVAL;
}

int rdma_disconnect(rdma_cm_id* cm_id) {
    Id* id = live_id(cm_id, caller());
    if (id != nullptr && id->iwarp_id != nullptr) {
        return iw_cm_disconnect(id->iwarp_id, 0);
    }
    if (id == nullptr || (id->endpoint == nullptr && !id->listens_on_roce)) {
        return -EINVAL;
    }
    const int error = move_qp_to_error(*id);
    if (error == 0 && id->endpoint != nullptr) {
        // It is no error that there is nothing to disconnect.
        cm::disconnect(*id->endpoint);
    }
    return error;
}

}  // extern "C"

VERBSIM_EXPORT(rdma_connect);
VERBSIM_EXPORT(rdma_connect_ece);
VERBSIM_EXPORT(rdma_connect_locked);
VERBSIM_EXPORT(rdma_accept);
VERBSIM_EXPORT(rdma_accept_ece);
VERBSIM_EXPORT(rdma_reject);
VERBSIM_EXPORT(rdma_notify);
VERBSIM_EXPORT(rdma_disconnect);

}  // namespace verbsim::rdma::cma
