// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "core/abi/slab.h"
#include "core/base/call.hpp"

namespace verbsim::kernel {

/// What an allocation with these flags may do: enter reclaim, which the pseudo-lock `fs_reclaim` stands for, and sleep.
void might_allocate(gfp_t flags, Call call);

}  // namespace verbsim::kernel
