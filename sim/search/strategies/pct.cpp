// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/search/strategies/pct.hpp"

#include <algorithm>

#include "sim/session/replay.hpp"

namespace verbsim::sim {

void Pct::begin(std::uint64_t seed) {
    constexpr std::uint32_t most_change_points = 4;
    SeededStrategy::begin(seed);
    std::fill(priorities_.begin(), priorities_.end(), 0);
    lowest_ = 0;
    step_ = 0;
    change_points_.resize(1 + random_.below(most_change_points));
    for (std::uint64_t& point : change_points_) {
        point = random_.below(profile_.steps);
    }
    std::sort(change_points_.rbegin(), change_points_.rend());
}

engine::Task* Pct::pick(const engine::Choice& choice) {
    bool drop = choice.previous_relaxed >= patient_relaxes;
    for (; !change_points_.empty() && change_points_.back() <= step_; change_points_.pop_back()) {
        drop = true;
    }
    ++step_;
    if (drop && choice.previous != nullptr) {
        entry_for(priorities_, *choice.previous) = --lowest_;
    }
    engine::Task* best = nullptr;
    std::int64_t best_priority = 0;
    for (engine::Task* task : choice.tasks) {
        std::int64_t& priority = entry_for(priorities_, *task);
        if (priority == 0) {
            priority = static_cast<std::int64_t>(random_.next() >> 1U | 1U);
        }
        if (best == nullptr || priority > best_priority) {
            best = task;
            best_priority = priority;
        }
    }
    if (best->id == engine::clock_task_id) {
        // Each alarm is an event of its own.
        priorities_[best->id] = 0;
    }
    return best;
}

}  // namespace verbsim::sim
