// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "core/base/finding.hpp"
#include "core/check/lockdep/graph.hpp"
#include "core/check/task_state.hpp"

/// Puts the validator's verdicts about the current task into words. Nothing here decides anything.
namespace verbsim::check {

/// "lock_a" or "lock_a for reading".
std::string describe(const Taken& lock);

/// Adds every lock that the current task holds to `locks` and to the evidence.
void list_held_locks(Finding& finding);

Finding explain_recursion(const HeldLock& held, const HeldLock& wanted);
Finding explain_cycle(const Taken& held, const Taken& wanted, const LockGraph::Path& back);
Finding explain_inconsistency(const LockClass& lock_class, Usage fresh, Usage earlier);

/// A lock that a handler takes leads, by `edges`, to one that is held with that interrupt enabled.
struct Inversion {
    const LockClass* safe;
    Usage safe_usage;
    const LockClass* unsafe;
    Usage unsafe_usage;
    std::vector<Dependency> edges;
    /// The unsafe lock's usage is the news, so the kernel names that lock first.
    bool unsafe_first;
};
Finding explain_inversion(const Inversion& inversion, Origin origin);

/// `limit` is the held lock that forbids the wait, or null if the context does.
Finding explain_wait_context(const Taken& wanted, const HeldLock* limit);

}  // namespace verbsim::check
