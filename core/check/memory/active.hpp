// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <cstddef>
#include <vector>

#include "core/base/call.hpp"

/// Objects that the kernel holds on to, such as pending timers: the other half of `activate` in memory.hpp.
namespace verbsim::check {

bool has_active_within(const void* start, std::size_t bytes);

/// The memory is about to be freed.
void expect_nothing_active_within(const void* start, std::size_t bytes, Call call);

/// The same for a part of the current task's stack, which ends the run: the kernel would soon follow garbage.
void expect_nothing_active_on_stack(const void* start, std::size_t bytes, Call call);

/// The module with this image has been unloaded: reports the active objects that lie in it or would call into it.
void mark_unloaded(int image);

/// The calls that made each of them active.
std::vector<Origin> origins_of_active();

}  // namespace verbsim::check
