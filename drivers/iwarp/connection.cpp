// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The task that moves connections on.
#include "drivers/iwarp/connection.hpp"

#include <algorithm>
#include <bit>
#include <cerrno>
#include <optional>

#include "core/abi/netdev.h"
#include "core/rdma/iwpm/iwpm.hpp"
#include "drivers/transport/roles.hpp"

namespace verbsim::drivers::iwarp {
namespace {

using transport::QueuePair;
using AdapterLock = transport::Adapter::Lock;
using Phase = Connection::Phase;

/// With no site, the task is left out of the story of a hang.
constexpr Call own_call{"the iWARP connection manager", 0};
/// For the data: about a quarter of a second, and as many tries as Linux's TCP makes.
constexpr std::uint8_t retransmission_exponent = 16;
constexpr std::uint8_t retransmissions = 15;

void switch_point() {
    engine::switch_point(engine::Action::write, transport::switch_object(), own_call);
}

u16 port_of(const sockaddr_storage& address) {
    return reinterpret_cast<const sockaddr_in&>(address).sin_port;
}

void on_stream_end(QueuePair& queue_pair) {
    Network& net = network();
    const Guard held(net.guard);
    if (Connection* connection = net.find(queue_pair.stream.connection)) {
        (connection->active.queue_pair == &queue_pair ? connection->active : connection->passive).ended = true;
        net.attend_to(*connection);
    }
}

void raise(const Side& side, iw_cm_event event) {
    side.id->event_handler(side.id, &event);
}

/// An event that carries the MPA frame's addresses and private data.
iw_cm_event frame_event(iw_cm_event_type type, Connection& connection, const Side& own, const Side& peer) {
    return {.event = type,
            .local_addr = own.address,
            .remote_addr = peer.address,
            .private_data = connection.private_data_len != 0 ? connection.private_data.data() : nullptr,
            .private_data_len = connection.private_data_len,
            .ord = connection.active.ord,
            .ird = connection.active.ird};
}

void stop_qp(const Side& side) {
    const AdapterLock lock(side.queue_pair->adapter, own_call);
    side.queue_pair->stream.on_end = nullptr;
    if (side.queue_pair->state() != IB_QPS_ERR) {
        transport::end_stream(*side.queue_pair);
    }
}

void let_go(const Side& side) {
    {
        const AdapterLock lock(side.queue_pair->adapter, own_call);
        put_qp(*side.queue_pair);
    }
    side.id->rem_ref(side.id);
}

void forget(const Connection& connection) {
    Network& net = network();
    const Guard held(net.guard);
    net.connections.erase(connection.number);
}

void fail_connect(Connection& connection, int status) {
    stop_qp(connection.active);
    iw_cm_event reply = frame_event(IW_CM_EVENT_CONNECT_REPLY, connection, connection.active, connection.passive);
    reply.status = status;
    raise(connection.active, reply);
    let_go(connection.active);
}

/// Only the side that did not close hears of a disconnect first.
void close(const Side& side) {
    stop_qp(side);
    if (!side.ended) {
        raise(side, {.event = IW_CM_EVENT_DISCONNECT});
    }
    raise(side, {.event = IW_CM_EVENT_CLOSE});
    let_go(side);
}

/// A full backlog is a reset.
void offer(Connection& connection, iw_cm_id* listener) {
    iw_cm_event request = frame_event(IW_CM_EVENT_CONNECT_REQUEST, connection, connection.passive, connection.active);
    request.provider_data = reinterpret_cast<void*>(connection.number);
    const int error = listener->event_handler(listener, &request);

    switch_point();
    Network& net = network();
    const Guard held(net.guard);
    net.busy_listener = nullptr;
    kernel::WaiterQueue(net.listener_waiters).wake_all();
    if (Connection* shared = error != 0 ? net.find(connection.number) : nullptr) {
        shared->phase = Phase::rejected;
        shared->private_data_len = 0;
        net.attend_to(*shared);
    }
}

void establish(Connection& connection) {
    raise(connection.passive,
          {.event = IW_CM_EVENT_ESTABLISHED, .ord = connection.passive.ord, .ird = connection.passive.ird});
    bool started = false;
    {
        const AdapterLock lock(connection.active.queue_pair->adapter, own_call);
        started = connection.active.queue_pair->state() == IB_QPS_INIT;
        if (started) {
            start_qp(connection, connection.active, connection.passive);
        }
    }
    if (started) {
        raise(connection.active,
              frame_event(IW_CM_EVENT_CONNECT_REPLY, connection, connection.active, connection.passive));
    } else {
        forget(connection);
        fail_connect(connection, -EINVAL);
        close(connection.passive);
    }
}

/// What a connect that has had no answer fails with now; 0 if it goes on.
int verdict_on(const Network& net, const Connection& connection) {
    if (connection.active.ended) {
        return -EINVAL;
    }
    if (connection.phase == Phase::requested) {
        return net.find_listener(connection.passive.interface, connection.passive.address) != nullptr ? 0 : -ECONNRESET;
    }
    return connection.deadline <= engine::get().now() ? -ETIMEDOUT : 0;
}

/// Changes the shared record under `held`, and then works from a copy without it.
void advance(Network& net, Connection& shared, Guard& held) {
    Connection copy = shared;
    const bool unanswered = copy.phase == Phase::requested || copy.phase == Phase::offered;
    const int error = unanswered ? verdict_on(net, copy) : copy.phase == Phase::rejected ? -ECONNRESET : 0;
    const bool closes = copy.phase == Phase::open && (copy.active.ended || copy.passive.ended);
    iw_cm_id* listener = nullptr;
    if (error != 0 || closes) {
        net.connections.erase(copy.number);
    } else if (copy.phase == Phase::requested) {
        shared.phase = Phase::offered;
        net.busy_listener = listener = net.find_listener(copy.passive.interface, copy.passive.address)->id;
    } else if (copy.phase == Phase::accepted) {
        shared.phase = Phase::open;
        if (copy.passive.ended) {
            net.attend_to(shared);
        }
    }
    held.unlock();
    if (error != 0) {
        copy.private_data_len = unanswered ? 0 : copy.private_data_len;
        fail_connect(copy, error);
    } else if (closes) {
        close(copy.active);
        close(copy.passive);
    } else if (listener != nullptr) {
        offer(copy, listener);
    } else if (copy.phase == Phase::accepted) {
        establish(copy);
    }
    held.lock();
}

/// The oldest that waits for its consumer's answer, which is the first to time out.
const Connection* oldest_offer(const Network& net) {
    for (const auto& [number, connection] : net.connections) {
        if (connection.phase == Phase::offered) {
            return &connection;
        }
    }
    return nullptr;
}

void run(void* /*argument*/) {
    Network& net = network();
    for (;;) {
        switch_point();
        Guard held(net.guard);
        if (!net.changed.empty()) {
            Connection* connection = net.find(net.changed.front());
            net.changed.pop();
            if (connection != nullptr) {
                advance(net, *connection, held);
            }
            continue;
        }
        const Connection* waiting = oldest_offer(net);
        if (waiting == nullptr) {
            net.task = nullptr;
            return;
        }
        if (waiting->deadline <= engine::get().now()) {
            net.attend_to(*waiting);
            continue;
        }
        kernel::sleep_once(held, {.call = own_call, .object = transport::switch_object(), .what = "work", .idle = true},
                           kernel::Sleep::uninterruptible, waiting->deadline);
    }
}

kernel::MacAddress mac_of(const net_device& interface) {
    kernel::MacAddress mac{};
    std::copy_n(interface.dev_addr, mac.size(), mac.begin());
    return mac;
}

}  // namespace

const Listener* Network::find_listener(const net_device* interface, const sockaddr_storage& address) const {
    const Listener* found = nullptr;
    for (const Listener& listener : listeners) {
        if (rdma::same_endpoint(listener.address, address)) {
            return &listener;
        }
        const bool has_family =
            listener.address.ss_family == address.ss_family || (address.ss_family == AF_INET && !listener.id->afonly);
        if (listener.interface == interface && rdma::is_wildcard(listener.address) && has_family &&
            port_of(listener.address) == port_of(address)) {
            found = &listener;
        }
    }
    return found;
}

Connection* Network::find(std::uintptr_t number) {
    const auto found = connections.find(number);
    return found != connections.end() ? &found->second : nullptr;
}

void Network::attend_to(const Connection& connection) {
    changed.push() = connection.number;
    if (task == nullptr) {
        task = &engine::get().spawn({"iwarp_cm", run});
    } else if (!engine::in_task() || task != &engine::current()) {
        engine::get().wake(*task);
    }
}

kernel::IpAddress host_of(const sockaddr_storage& address) {
    if (address.ss_family == AF_INET6) {
        return std::bit_cast<kernel::IpAddress>(reinterpret_cast<const sockaddr_in6&>(address).sin6_addr);
    }
    const u32 host = reinterpret_cast<const sockaddr_in&>(address).sin_addr.s_addr;
    return std::bit_cast<kernel::IpAddress>(std::array<u32, 4>{0, 0, htonl(0xffff), host});
}

bool is_idle(const QueuePair& queue_pair) {
    return queue_pair.state() == IB_QPS_INIT && queue_pair.stream.connection == 0;
}

void bind_qp(QueuePair& queue_pair, const Connection& connection) {
    queue_pair.stream.connection = connection.number;
    queue_pair.stream.on_end = on_stream_end;
    ++queue_pair.stream.references;
}

void start_qp(const Connection& connection, const Side& own, const Side& peer) {
    own.queue_pair->route = {.destination_mac = mac_of(*peer.interface),
                             .source_mac = mac_of(*own.interface),
                             .source = host_of(own.address),
                             .destination = host_of(peer.address),
                             .traffic_class = own.id->tos,
                             .source_port = ntohs(port_of(own.address))};
    ib_qp_attr attributes{};
    attributes.qp_state = IB_QPS_RTS;
    attributes.qp_access_flags = IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_WRITE | IB_ACCESS_REMOTE_READ;
    attributes.path_mtu = ib_mtu_int_to_enum(static_cast<int>(connection.mtu));
    attributes.dest_qp_num = peer.qpn;
    attributes.timeout = retransmission_exponent;
    attributes.retry_cnt = retransmissions;
    attributes.max_rd_atomic = own.ord;
    attributes.max_dest_rd_atomic = own.ird;
    own.queue_pair->modify(attributes, IB_QP_STATE | IB_QP_ACCESS_FLAGS | IB_QP_PATH_MTU | IB_QP_DEST_QPN |
                                           IB_QP_TIMEOUT | IB_QP_RETRY_CNT | IB_QP_MAX_QP_RD_ATOMIC |
                                           IB_QP_MAX_DEST_RD_ATOMIC);
}

void put_qp(QueuePair& queue_pair) {
    if (--queue_pair.stream.references == 0) {
        kernel::WaiterQueue(queue_pair.stream.waiters).wake_all();
    }
}

}  // namespace verbsim::drivers::iwarp
