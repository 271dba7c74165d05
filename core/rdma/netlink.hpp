// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <span>

#include "core/kernel/net/netlink.hpp"
#include "core/rdma/netlink_abi.hpp"

/// NETLINK_RDMA: one kernel socket, shared by clients (iw_cm, the local service, nldev) that come and go.
namespace verbsim::rdma {

/// How a client handles one of its operations.
struct NetlinkOperation {
    int (*doit)(sk_buff* skb, nlmsghdr* message) = nullptr;
    kernel::DumpFunction dump = nullptr;
    /// The sender needs CAP_NET_ADMIN.
    bool admin_only = false;
};

constexpr u16 rdma_nl_type(unsigned client, unsigned operation) {
    return static_cast<u16>(RDMA_NL_GET_TYPE(client, operation));
}

/// `operations` is indexed by operation, and must last until the client is unregistered.
void rdma_nl_register(unsigned client, std::span<const NetlinkOperation> operations);
/// Waits for the client's handlers to return.
void rdma_nl_unregister(unsigned client);

/// These consume the packet, and give 0 or a negative errno. Only `rdma_nl_unicast_wait` waits for room.
int rdma_nl_unicast(sk_buff* skb, u32 port);
int rdma_nl_unicast_wait(sk_buff* skb, u32 port);
int rdma_nl_multicast(sk_buff* skb, unsigned group, gfp_t flags);

/// A simulated process's `socket(AF_NETLINK, SOCK_RAW, NETLINK_RDMA)`.
kernel::NetlinkSocket& open_netlink_socket(bool net_admin = false);

}  // namespace verbsim::rdma
