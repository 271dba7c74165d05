// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <array>

#include "core/abi/rdma/iw_cm.h"
#include "drivers/transport/adapter.hpp"

/// The TCP connections and MPA exchanges between a machine's iWARP devices. They are records that both ends share, and
/// one task, "iwarp_cm", moves them on and raises every event, so each id hears of things in order.
///
/// The network's Guard is taken inside an adapter's, never around one. Its switch points are the adapters'.
namespace verbsim::drivers::iwarp {

struct Side {
    /// Each with a reference. The passive side has them from its accept on.
    iw_cm_id* id = nullptr;
    transport::QueuePair* queue_pair = nullptr;

    const net_device* interface = nullptr;
    sockaddr_storage address{};
    std::uint32_t qpn = 0;
    /// How many RDMA READs it serves, and issues, at once.
    std::uint8_t ird = 0;
    std::uint8_t ord = 0;
    /// Its QP has failed, or its consumer has closed it.
    bool ended = false;
};

struct Connection {
    /// An accept or a reject ends `offered`. Every other change is the task's.
    enum class Phase : std::uint8_t { requested, offered, accepted, rejected, open };

    /// What a request's `provider_data` holds, so that an answer to one that has gone finds nothing.
    std::uintptr_t number = 0;
    Phase phase = Phase::requested;
    Side active;
    Side passive;
    std::uint32_t mtu = 0;
    engine::Nanoseconds deadline = engine::never;
    /// The request's, and then the answer's.
    std::array<unsigned char, UINT8_MAX> private_data{};
    std::uint8_t private_data_len = 0;
};

struct Listener {
    /// With a reference.
    iw_cm_id* id;
    const net_device* interface;
    sockaddr_storage address;
};

struct Network {
    /// Null if nobody listens for what reaches `address` through `interface`.
    [[nodiscard]] const Listener* find_listener(const net_device* interface, const sockaddr_storage& address) const;
    /// Null if it has gone.
    Connection* find(std::uintptr_t number);
    /// The task looks at the connection in a later step.
    void attend_to(const Connection& connection);

    /// Guards all the rest.
    unsigned guard = 0;
    arena::Vector<Listener> listeners;
    arena::Map<std::uintptr_t, Connection> connections;
    std::uintptr_t connections_made = 0;

    /// Null while it has nothing to do or to time.
    engine::Task* task = nullptr;
    transport::Ring<std::uintptr_t> changed;
    /// The listener to which the task is handing a request, and those who wait to destroy it.
    const iw_cm_id* busy_listener = nullptr;
    verbsim_waiters listener_waiters{};
};

inline Network& network() {
    return arena::part<Network>();
}

kernel::IpAddress host_of(const sockaddr_storage& address);

// Call these under the Guard of the QP's adapter.

/// Whether the QP has never had a connection, and may get one.
bool is_idle(const transport::QueuePair& queue_pair);
/// Ties the QP to a connection, which holds a reference to it and ends when it fails.
void bind_qp(transport::QueuePair& queue_pair, const Connection& connection);
/// Takes a side's QP to RTS.
void start_qp(const Connection& connection, const Side& own, const Side& peer);
void put_qp(transport::QueuePair& queue_pair);

}  // namespace verbsim::drivers::iwarp
