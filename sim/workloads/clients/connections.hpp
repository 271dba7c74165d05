// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "core/rdma/user_verbs.hpp"
#include "sim/workloads/clients/caller.hpp"

namespace verbsim::sim {

struct CmEvent {
    int id;
    /// An rdma_cm_event_type.
    u32 type;
    /// The start of the peer's private data.
    std::array<u64, 2> greeting;
};

/// An open rdma_cm file, as one thread uses it. Addresses are IPv4, in network byte order.
class Connections {
public:
    Connections(Caller& caller, int descriptor) : caller(caller), descriptor(descriptor) {}

    int create_id(bool for_datagrams = false);
    int destroy_id(int id);
    int bind(int id, __be32 address, u16 port);
    int listen(int id);
    int resolve_address(int id, __be32 address, u16 port);
    int resolve_route(int id);
    /// What to give the QP on its way to `state`.
    int qp_attributes(int id, u32 state, ib_uverbs_qp_attr& attr);
    int connect(int id, u32 qp_number, const std::array<u64, 2>& greeting);
    int accept(int id, u32 qp_number, const std::array<u64, 2>& greeting);
    /// The active side's answer to RDMA_CM_EVENT_CONNECT_RESPONSE.
    int establish(int id);
    int disconnect(int id);
    int next_event(CmEvent& event);

    /// Any command. `response_at` is where its request has the response's address.
    int command(u32 number, std::span<const std::byte> request, std::span<std::byte> response = {},
                std::size_t response_at = 0);

    Caller& caller;
    const int descriptor;
};

}  // namespace verbsim::sim
