// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <cstddef>

#include "core/abi/slab.h"
#include "core/base/call.hpp"

namespace verbsim::kernel {

/// `kmalloc` and `kfree` for a primitive that acts on behalf of its caller. A block that a module's call allocated
/// is a leak if it outlives the modules.
void* allocate(std::size_t bytes, gfp_t flags, Call call);
void release(const void* memory, Call call);
/// `kvfree`.
void release_any(const void* memory, Call call);

}  // namespace verbsim::kernel
