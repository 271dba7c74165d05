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
/// Whether `--faults` wants this allocation to fail. `allocate` and `allocate_any` never ask, so a primitive that can
/// unwind asks first, or uses `try_allocate`.
bool allocation_fails(gfp_t flags, Call call);
/// The same for an export that verbsim's own code calls too, and counts on: true only for a module's own call.
bool module_call_fails(gfp_t flags, Call call);
void* try_allocate(std::size_t bytes, gfp_t flags, Call call);

/// `kvmalloc`, though in any context, and `kvfree`.
void* allocate_any(std::size_t bytes, gfp_t flags, Call call);
void release_any(const void* memory, Call call);
/// `is_vmalloc_addr`.
bool is_from_vmalloc(const void* address);

}  // namespace verbsim::kernel
