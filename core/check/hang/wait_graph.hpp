// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "core/check/task_state.hpp"

namespace verbsim::check {

/// Who waits for whom at one instant. It is host memory, and lives only between two steps.
class WaitGraph {
public:
    struct Edge {
        const engine::Task* task;
        /// The hold that is in the way; null if the wait is not for a lock, or is behind a queued writer.
        const HeldLock* hold = nullptr;
        bool queued_ahead = false;
    };

    explicit WaitGraph(std::span<engine::Task* const> tasks);

    /// Tasks that must each move before `task` can. Empty if it can run, or if nobody in particular holds it up.
    [[nodiscard]] std::vector<Edge> blockers(const engine::Task& task) const;

    /// Tasks of which each waits for the next, and the last for the first, with no deadline or signal to end it.
    [[nodiscard]] std::vector<const engine::Task*> find_cycle() const;

private:
    std::span<engine::Task* const> tasks_;
    std::unordered_map<const void*, std::vector<Edge>> holders_;
    std::unordered_map<const void*, const engine::Task*> first_writers_;
};

inline bool is_stuck(const engine::Task& task) {
    return task.wait != nullptr && !task.timed;
}

/// The state of a task that is not stuck but polls a lock with a trylock; null for any other.
const TaskState* polling_state(const engine::Task& task);

/// What the task holds, without the lock that it is still waiting for.
std::span<const HeldLock> really_held_by(const engine::Task& task);

}  // namespace verbsim::check
