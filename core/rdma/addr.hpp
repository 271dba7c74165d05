// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "core/abi/rdma/addr.h"
#include "core/abi/rdma/ib_sa.h"
#include "core/base/call.hpp"
#include "core/kernel/errno.hpp"
#include "core/kernel/task.hpp"

namespace verbsim::rdma {

/// The kernel's `sockaddr_ib`. Its GID lies where an IPv6 address does.
struct IbAddress {
    sa_family_t family;
    __be16 pkey;
    __be32 flow_info;
    ib_gid gid;
    __be64 service_id;
    __be64 service_id_mask;
    u64 scope_id;
};

/// An IPv4, IPv6 or InfiniBand socket address, laid out as a `sockaddr_storage`.
union IpAddress {
    sockaddr_storage storage;
    sockaddr any;
    sockaddr_in v4;
    sockaddr_in6 v6;
    IbAddress ib;

    static IpAddress& in(sockaddr_storage& storage) { return reinterpret_cast<IpAddress&>(storage); }
    /// Reads only as much as the family has: of an unknown one, nothing else.
    static IpAddress from(const sockaddr* address);

    [[nodiscard]] sa_family_t family() const { return any.sa_family; }
    [[nodiscard]] bool is_ip() const { return family() == AF_INET || family() == AF_INET6; }
    /// In host order.
    [[nodiscard]] u16 port() const;
    void set_port(u16 port);

    [[nodiscard]] bool is_zero() const;
    /// Zero or loopback: neither names a device.
    [[nodiscard]] bool is_wildcard() const;
    [[nodiscard]] bool is_link_local() const;
    /// Ports aside.
    [[nodiscard]] bool same_host(const IpAddress& other) const;
    /// The RoCE v2 GID.
    [[nodiscard]] ib_gid gid() const;
};

/// Fills in the local end of `link`.
void copy_interface(rdma_dev_addr& link, const net_device& interface);

/// `rdma_addr_find_l2_eth_by_grh`: waits for `ib_addr` to find the MAC address and the hop limit of `target`. `own` is
/// the entry of `source`, or null to go by the routes.
int find_mac_address(const ib_gid& source, const ib_gid_attr* own, const ib_gid& target, rdma_dev_addr& found,
                     Call call);

inline ib_gid_type gid_type_of(const sa_path_rec& path) {
    if (path.rec_type == SA_PATH_REC_TYPE_ROCE_V2) {
        return IB_GID_TYPE_ROCE_UDP_ENCAP;
    }
    return path.rec_type == SA_PATH_REC_TYPE_ROCE_V1 ? IB_GID_TYPE_ROCE : IB_GID_TYPE_IB;
}

/// `msecs_to_jiffies`.
constexpr unsigned long ticks_of(unsigned milliseconds) {
    return (static_cast<unsigned long>(milliseconds) * kernel::ticks_per_second + 999) / 1000;
}

}  // namespace verbsim::rdma
