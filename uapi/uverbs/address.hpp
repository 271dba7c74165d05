// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "core/abi/rdma/device.h"
#include "core/rdma/user_verbs.hpp"

/// Address vectors as a process gives and gets them.
namespace verbsim::uapi::uverbs {

/// Its port must be one of the device's.
rdma_ah_attr address_from_user(const ib_device& device, const ib_uverbs_qp_dest& given);
ib_uverbs_qp_dest address_for_user(const rdma_ah_attr& address);

/// A LID in the 16 bits that a process has for it. OPA's longer ones become 0.
u16 short_lid(const ib_device& device, u32 port, u32 lid);

}  // namespace verbsim::uapi::uverbs
