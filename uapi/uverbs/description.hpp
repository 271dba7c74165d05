// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <array>

#include "core/abi/rdma/device.h"
#include "core/rdma/user_verbs.hpp"

/// A device's and a port's attributes, as a process gets them.
namespace verbsim::uapi::uverbs {

/// `ib_uverbs_query_port_resp_ex`, which has grown since Linux 6.1.
struct ExtendedPortResponse {
    ib_uverbs_query_port_resp legacy_resp;
    u16 port_cap_flags2;
    std::array<u8, 2> reserved;
    u32 active_speed_ex;
};

void describe_device(ib_uverbs_query_device_resp& to, const ib_device& device, const ib_device_attr& from);
/// Fails as `ib_query_port` does.
int describe_port(ib_device* device, u8 port, ExtendedPortResponse& response);

}  // namespace verbsim::uapi::uverbs
