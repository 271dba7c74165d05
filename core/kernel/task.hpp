// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "core/abi/task.h"
#include "core/engine/task.hpp"

namespace verbsim::kernel {

/// The current task's `task_struct`, made on first use.
task_struct& current_task_struct();
/// Its `flags`, or 0 if it has no `task_struct` yet.
unsigned current_task_flags();

inline constexpr unsigned ticks_per_second = 250;
inline constexpr engine::Nanoseconds tick_ns = 1'000'000'000 / ticks_per_second;

}  // namespace verbsim::kernel
