// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/search/strategies/pos.hpp"

#include <algorithm>

namespace verbsim::sim {

void Pos::begin(std::uint64_t seed) {
    SeededStrategy::begin(seed);
    std::fill(priorities_.begin(), priorities_.end(), 0);
}

engine::Task* Pos::pick(const engine::Choice& choice) {
    engine::Task* best = nullptr;
    std::uint64_t best_priority = 0;
    for (engine::Task* task : choice.tasks) {
        std::uint64_t& priority = entry_for(priorities_, *task);
        if (priority == 0) {
            priority = random_.next() | 1U;
        }
        if (priority > best_priority) {
            best = task;
            best_priority = priority;
        }
    }
    for (const engine::Task* task : choice.tasks) {
        if (task == best || engine::conflict(task->step, best->step)) {
            priorities_[task->id] = 0;
        }
    }
    return best;
}

}  // namespace verbsim::sim
