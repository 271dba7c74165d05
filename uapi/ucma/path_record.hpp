// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <array>

#include "core/abi/rdma/ib_sa.h"

namespace verbsim::uapi::ucma {

/// A PathRecord as a subnet administrator would send it. A RoCE path has no LIDs.
struct WirePath {
    __be64 service_id;
    std::array<u8, 16> dgid;
    std::array<u8, 16> sgid;
    __be16 dlid;
    __be16 slid;
    __be32 flow_label_and_hop_limit;
    u8 traffic_class;
    u8 reversible_and_count;
    __be16 pkey;
    __be16 qos_class_and_level;
    /// Each of these three has its selector in its top two bits.
    u8 mtu;
    u8 rate;
    u8 packet_life_time;
    u8 preference;
    std::array<u8, 6> reserved;
};
static_assert(sizeof(WirePath) == 64);

WirePath pack(const sa_path_rec& path);
sa_path_rec unpack(const WirePath& wire);

}  // namespace verbsim::uapi::ucma
