// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "core/abi/types.h"

namespace verbsim::rdma {

inline constexpr u16 full_membership = 0x8000;

constexpr bool is_full_member(u16 pkey) {
    return (pkey & full_membership) != 0;
}

constexpr bool same_partition(u16 one, u16 other) {
    return (one | full_membership) == (other | full_membership);
}

}  // namespace verbsim::rdma
