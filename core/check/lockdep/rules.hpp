// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "core/check/task_state.hpp"

/// The validator's three rules for taking a lock, in the order in which Linux applies them. Each reports what it finds
/// and notes the finding in `lock`. `under` is what the task holds below it.
namespace verbsim::check {

void check_wait_context(std::span<const HeldLock> under, HeldLock& lock);

/// Records that the lock's class has been used in this way, for each bit of `usages`.
void mark_usages(HeldLock& lock, unsigned usages, Origin origin);

/// Recursion, cycles and interrupt inversions; then records the new edges. False for a chain that breaks a rule,
/// even if it has been reported before.
bool check_order(std::span<const HeldLock> under, HeldLock& lock);

}  // namespace verbsim::check
