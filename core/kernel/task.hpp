// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <limits>

#include "core/abi/task.h"
#include "core/engine/task.hpp"

namespace verbsim::kernel {

/// The current task's `task_struct`, made on first use.
task_struct& current_task_struct();
/// Its `flags`, or 0 if it has no `task_struct` yet.
unsigned current_task_flags();
/// Whether `kthread_create` made it.
bool is_kthread(const engine::Task& task);

inline constexpr unsigned ticks_per_second = 250;
inline constexpr engine::Nanoseconds tick_ns = 1'000'000'000 / ticks_per_second;
/// Five minutes before the low 32 bits wrap.
inline constexpr unsigned long initial_jiffies = 0U - 300 * ticks_per_second;
/// The kernel's MAX_SCHEDULE_TIMEOUT.
inline constexpr long no_timeout = std::numeric_limits<long>::max();

/// `jiffies` for a primitive's own arithmetic. Unlike a module's read, none of these three is a switch point or
/// counts as progress.
unsigned long jiffies_now();
/// When a timeout of `ticks` that starts now ends. Like the timer wheel, it lets the present tick run out first.
engine::Nanoseconds deadline_after(long ticks);
/// What is left of such a timeout: 0 or more, and `no_timeout` for one that never ends.
long ticks_until(engine::Nanoseconds deadline);

}  // namespace verbsim::kernel
