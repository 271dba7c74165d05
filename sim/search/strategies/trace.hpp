// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <unordered_map>

#include "core/engine/strategy.hpp"

namespace verbsim::sim {

inline bool is_starting(const engine::Task& task) {
    return task.id != engine::clock_task_id && task.stack.empty();
}

/// Names a prefix of a run by which step came after which on each object, so that prefixes that differ only in the
/// order of commuting steps get one name.
class Trace {
public:
    /// The hash of the task's pending step and of all that it would depend on.
    std::uint64_t past_of(const engine::Task& task);
    /// The name of the prefix so far.
    [[nodiscard]] std::uint64_t name() const { return sum_of_pasts_; }

    void add_step(const engine::Task& task);
    /// The latest step has turned out to change this object too; null for anything.
    void add_dependency(const void* object);
    void add_number(std::uint32_t value);

private:
    /// The hashes of an object's last change, and of the reads since.
    struct Trail {
        std::uint64_t written = 0;
        std::uint64_t read = 0;
    };

    /// Calls `visit(trail, writes)` for each trail that the step depends on.
    template <class Visitor>
    void visit_trails(const engine::Task& task, Visitor visit);

    /// By task id; 0 until it is first seen.
    std::vector<std::uint64_t> pasts_;
    std::uint64_t sum_of_pasts_ = 0;
    std::uint64_t last_past_ = 0;
    std::uint32_t last_task_ = 0;
    /// Every step reads this one.
    Trail everything_;
    std::unordered_map<const void*, Trail> objects_;
};

}  // namespace verbsim::sim
