// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/search/strategies/pct.hpp"

#include <algorithm>

#include "sim/session/replay.hpp"

namespace verbsim::sim {

void Pct::begin(std::uint64_t seed) {
    constexpr std::uint32_t most_change_points = 4;
    SeededStrategy::begin(seed);
    lowest_ = 0;
    step_ = 0;
    change_points_.resize(1 + random_.below(most_change_points));
    for (std::uint64_t& point : change_points_) {
        point = random_.below(profile_.steps);
    }
    std::sort(change_points_.rbegin(), change_points_.rend());
}

engine::Task* Pct::pick(const engine::Choice& choice) {
    bool drop = choice.previous_relaxed >= relaxes_before_yield;
    for (; !change_points_.empty() && change_points_.back() <= step_; change_points_.pop_back()) {
        drop = true;
    }
    ++step_;
    if (drop && choice.previous != nullptr) {
        choice.previous->priority = --lowest_;
    }
    engine::Task* best = highest(choice.tasks);
    if (best->id == engine::clock_task_id) {
        // Each alarm is an event of its own.
        best->priority = 0;
    }
    return best;
}

}  // namespace verbsim::sim
