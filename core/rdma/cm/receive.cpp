// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// What each message does to an endpoint, in each state.
#include "core/abi/slab.h"
#include "core/rdma/cm/internal.hpp"

namespace verbsim::rdma::cm {
namespace {

/// Needs the table's lock. With a reference, or null.
template <class Map>
Endpoint* take_from(Map& map, const typename Map::key_type& key) {
    const auto found = map.find(key);
    if (found == map.end()) {
        return nullptr;
    }
    found->second->users.get();
    return found->second;
}

/// Needs the table's lock.
void learn_peer(Endpoint& endpoint, const Message& message) {
    endpoint.remote_id = message.sender;
    endpoint.remote_guid = message.guid;
    endpoint.remote = message.params;
    tables().by_remote_id.emplace(message.sender, &endpoint);
    if (message.type != Type::sidr_req) {
        tables().by_remote_qp.emplace(std::pair{message.guid, message.params.qp_num}, &endpoint);
    }
}

/// The peer offers a QP that `old` is still connected to: both connections end.
void refuse_stale(const Message& offer, Endpoint& old) {
    post_answer(offer, Type::rej, IB_CM_REJ_STALE_CONN);
    bool established = false;
    {
        const kernel::SpinlockIrqsaveGuard held(old.lock);
        established = old.state == State::established;
    }
    if (established) {
        disconnect(old);
    }
    old.users.put();
}

void ask_for_time(const Endpoint& endpoint) {
    Message message = message_from(endpoint, Type::mra);
    message.answers_request = endpoint.state == State::req_held;
    post(message);
}

void answer_copy_of_request(Endpoint& endpoint) {
    {
        const kernel::SpinlockIrqsaveGuard held(endpoint.lock);
        if (endpoint.state == State::req_held) {
            ask_for_time(endpoint);
        }
    }
    endpoint.users.put();
}

/// Enters the new endpoint in the tables and gives it its handler. Otherwise answers the request, and says false.
bool match_request(Endpoint& endpoint, const Message& request) {
    const bool datagram = request.type == Type::sidr_req;
    Endpoint* first = nullptr;
    Endpoint* stale = nullptr;
    {
        Tables& all = tables();
        const kernel::SpinlockIrqsaveGuard held(all.lock);
        first = take_from(all.by_remote_id, request.sender);
        if (first == nullptr && !datagram) {
            stale = take_from(all.by_remote_qp, {request.guid, request.params.qp_num});
        }
        const auto service = all.services.find({endpoint.device->index, request.path.service_id});
        if (first == nullptr && stale == nullptr && service != all.services.end()) {
            endpoint.handler = service->second.handler;
            endpoint.state = datagram ? State::sidr_req_received : State::req_received;
            // The caller is about to be in the handler, so whatever arrives from now on waits for it.
            endpoint.handling = true;
            learn_peer(endpoint, request);
            return true;
        }
    }
    if (first != nullptr) {
        answer_copy_of_request(*first);
    } else if (stale != nullptr) {
        refuse_stale(request, *stale);
    } else if (datagram) {
        post_answer(request, Type::sidr_rep, IB_SIDR_UNSUPPORTED);
    } else {
        post_answer(request, Type::rej, IB_CM_REJ_INVALID_SERVICE_ID);
    }
    return false;
}

// The `on_` functions run under the endpoint's lock, and say whether its handler is to hear of the message.

bool on_rep(Endpoint& endpoint, const Message& message, Endpoint*& stale) {
    if (endpoint.state == State::established) {
        post(message_from(endpoint, Type::rtu));
    } else if (endpoint.state == State::rep_received) {
        ask_for_time(endpoint);
    }
    if (endpoint.state != State::req_sent) {
        return false;
    }
    {
        const kernel::SpinlockIrqsaveGuard held(tables().lock);
        stale = take_from(tables().by_remote_qp, {message.guid, message.params.qp_num});
        if (stale != nullptr) {
            return false;
        }
    }
    // A time-out that is running now looks for the endpoint by its ids of before, so it is stopped first.
    stop_resending(endpoint);
    endpoint.state = State::rep_received;
    endpoint.local.initiator_depth = message.params.responder_resources;
    endpoint.local.responder_resources = message.params.initiator_depth;
    endpoint.ack_timeout = ack_timeout(message.ack_delay, endpoint.path.packet_life_time);
    const kernel::SpinlockIrqsaveGuard held(tables().lock);
    learn_peer(endpoint, message);
    return true;
}

bool on_rej(Endpoint& endpoint, const Message& message) {
    switch (endpoint.state) {
        case State::req_sent:
        case State::req_received:
        case State::req_held:
        case State::rep_sent:
            if (message.status != IB_CM_REJ_STALE_CONN) {
                become_idle(endpoint);
                return true;
            }
            [[fallthrough]];
        case State::rep_received:
        case State::established:
        case State::dreq_sent:
            enter_timewait(endpoint);
            return true;
        default:
            return false;
    }
}

bool on_dreq(Endpoint& endpoint) {
    const State state = endpoint.state;
    if (state == State::timewait) {
        post(message_from(endpoint, Type::drep));
    }
    if (state != State::established && state != State::rep_sent && state != State::dreq_sent) {
        return false;
    }
    stop_resending(endpoint);
    endpoint.state = State::dreq_received;
    return true;
}

bool advance(Endpoint& endpoint, State from, State to) {
    if (endpoint.state != from) {
        return false;
    }
    stop_resending(endpoint);
    endpoint.state = to;
    return true;
}

bool on_message(Endpoint& endpoint, const Message& message, Endpoint*& stale) {
    switch (message.type) {
        case Type::rep:
            return on_rep(endpoint, message, stale);
        case Type::rej:
            return on_rej(endpoint, message);
        case Type::dreq:
            return on_dreq(endpoint);
        case Type::drep:
            if (endpoint.state != State::dreq_sent && endpoint.state != State::dreq_received) {
                return false;
            }
            enter_timewait(endpoint);
            return true;
        case Type::mra:
            if (endpoint.state == (message.answers_request ? State::req_sent : State::rep_sent)) {
                extend_timeout(endpoint, milliseconds_of(service_time) + milliseconds_of(endpoint.ack_timeout));
            }
            return false;
        case Type::rtu:
            return advance(endpoint, State::rep_sent, State::established);
        case Type::sidr_rep:
            return advance(endpoint, State::sidr_req_sent, State::idle);
        case Type::timewait_exit:
            return advance(endpoint, State::timewait, State::idle);
        default:
            return message.type == Type::user_established && endpoint.state == State::established;
    }
}

Endpoint* find_receiver(const Message& message) {
    if (message.type == Type::rej && message.status == IB_CM_REJ_TIMEOUT) {
        // Its sender gave up before it learnt our id.
        const kernel::SpinlockIrqsaveGuard held(tables().lock);
        return take_from(tables().by_remote_id, message.sender);
    }
    const bool first_answer = message.answers_request || message.type == Type::rep || message.type == Type::sidr_rep;
    Endpoint* endpoint = find_endpoint(message.receiver, first_answer ? 0 : message.sender);
    return endpoint == nullptr && message.type == Type::rep ? find_endpoint(message.receiver, message.sender)
                                                            : endpoint;
}

}  // namespace

[[gnu::noinline]] void cm_req_handler(Work& work, const ib_gid_attr& gid) {
    Message& request = work.message;
    sa_path_rec path = request.path;
    std::swap(path.sgid, path.dgid);
    if (find_way_back(path, &gid) != 0) {
        kfree(&work);
        return;
    }
    path.packet_life_time = static_cast<u8>(ack_timeout(request.ack_delay, path.packet_life_time) - 1);

    Endpoint& endpoint = create_endpoint(*gid.device, gid.port_num, nullptr, nullptr);
    endpoint.qp_type = request.qp_type == IB_QPT_XRC_INI ? IB_QPT_XRC_TGT : request.qp_type;
    endpoint.local = {.responder_resources = request.params.initiator_depth,
                      .initiator_depth = request.params.responder_resources,
                      .retry_count = request.params.retry_count};
    if (set_path(endpoint, path, &gid) != 0) {
        post_answer(request, Type::rej, IB_CM_REJ_INVALID_GID);
    } else if (match_request(endpoint, request)) {
        request.path = path;
        request.qp_type = endpoint.qp_type;
        endpoint.users.get();
        cm_process_work(endpoint, work);
        return;
    }
    ib_destroy_cm_id(endpoint);
    kfree(&work);
}

void receive(Work& work) {
    Endpoint* endpoint = find_receiver(work.message);
    if (endpoint == nullptr) {
        if (work.message.type == Type::dreq) {
            post_answer(work.message, Type::drep);
        }
        kfree(&work);
        return;
    }
    Endpoint* stale = nullptr;
    bool wanted = false;
    bool handle = false;
    {
        const kernel::SpinlockIrqsaveGuard held(endpoint->lock);
        wanted = on_message(*endpoint, work.message, stale);
        handle = wanted && claim_handler(*endpoint, work);
    }
    if (handle) {
        cm_process_work(*endpoint, work);
        return;
    }
    if (stale != nullptr) {
        refuse_stale(work.message, *stale);
    }
    endpoint->users.put();
    if (!wanted) {
        kfree(&work);
    }
}

}  // namespace verbsim::rdma::cm
