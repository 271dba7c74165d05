// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "core/check/lockdep/lock_class.hpp"
#include "core/engine/engine.hpp"

namespace verbsim::check {

struct HeldLock : Taken {
    const lockdep_map* map = nullptr;
    const lockdep_map* nest_lock = nullptr;
    /// A hash of the classes and modes of this lock and of those under it.
    std::uint64_t chain = 0;
    bool trylock = false;
    bool validate = true;
    /// Its class's comparison lets it follow all those of the class that are under it.
    bool in_order = false;
    /// The finding that taking it raised, or -1. What goes wrong while it is held follows from that.
    int finding = -1;
    /// By `lockdep_pin_lock`: it may not be released meanwhile.
    int pins = 0;
};

/// A stack of held locks. Unlike a vector, it lets a push be a few stores with no call.
class HeldLocks {
public:
    HeldLocks() = default;
    HeldLocks(const HeldLocks&) = delete;
    HeldLocks& operator=(const HeldLocks&) = delete;
    ~HeldLocks() { release_storage(); }

    [[nodiscard]] HeldLock* begin() const { return begin_; }
    [[nodiscard]] HeldLock* end() const { return end_; }
    [[nodiscard]] std::span<HeldLock> all() const { return {begin_, end_}; }
    [[nodiscard]] bool empty() const { return begin_ == end_; }
    [[nodiscard]] HeldLock& back() const { return end_[-1]; }

    [[nodiscard]] bool has_room() const { return end_ != limit_; }
    void make_room();
    /// Needs room. The caller fills the place in.
    HeldLock& push() { return *end_++; }
    void pop() { --end_; }
    void erase(HeldLock* first, HeldLock* last) { end_ = std::copy(last, end_, first); }

private:
    void release_storage();

    HeldLock* begin_ = nullptr;
    HeldLock* end_ = nullptr;
    HeldLock* limit_ = nullptr;
};

class ContractScope;
struct VariableBlock;

/// What the checkers keep for a task.
struct TaskState {
    /// Oldest first. A lock that the task is still waiting for is already here.
    HeldLocks held;
    int validation_suspended = 0;
    /// See `divert_lock_warnings`.
    int* debug_locks = nullptr;
    /// The innermost one, on the task's stack.
    const ContractScope* contract_scope = nullptr;
    /// The task's `__state`, from the call that took it out of TASK_RUNNING until the task has slept.
    const unsigned* sleep_state = nullptr;
    Origin sleep_state_origin;
    /// The task's latest finding, and the call and step that raised it.
    int last_finding = -1;
    Origin last_finding_origin;

    /// The lock that it last tried in vain, if it has not got it since.
    const lockdep_map* refused_lock = nullptr;
    Origin refusal;

    /// The innermost of its module frames that has announced itself.
    const VariableBlock* variables = nullptr;
    bool has_had_variables = false;

    int races_tolerated = 0;
    /// Its position in the race detector's vector clocks, once it has one.
    int slot = -1;
};

inline TaskState& state_of(engine::Task& task) {
    if (task.checks == nullptr) {
        task.checks = arena::create<TaskState>();
    }
    return *static_cast<TaskState*>(task.checks);
}

inline std::span<const HeldLock> held_by(const engine::Task& task) {
    return task.checks == nullptr ? std::span<const HeldLock>{}
                                  : static_cast<const TaskState*>(task.checks)->held.all();
}

/// Locks that were still held when their task ended, or should have let go. They stay locked.
struct AbandonedLocks {
    struct Entry {
        HeldLock lock;
        std::array<char, 32> task_name;
    };

    unsigned guard = 0;
    arena::Vector<Entry> entries;
};

}  // namespace verbsim::check
