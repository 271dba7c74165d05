// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/search/strategies/pos.hpp"

namespace verbsim::sim {
namespace {

/// As `engine::conflict`.
bool conflict_without_branches(const engine::Step& other, const engine::Step& taken) {
    if (taken.action == engine::Action::sweep || taken.object == nullptr || engine::only_reads(taken)) [[unlikely]] {
        return engine::conflict(other, taken);
    }
    return (static_cast<int>(other.object == taken.object) | static_cast<int>(other.action == engine::Action::sweep)) !=
           0;
}

}  // namespace

engine::Task* Pos::pick(const engine::Choice& choice) {
    if (choice.tasks.size() == 1) {
        choice.tasks.front()->priority = random_.priority();
        return choice.tasks.front();
    }
    engine::Task* best = highest(choice.tasks);
    const engine::Step step = best->step;
    FastRandom random = random_;
    for (engine::Task* task : choice.tasks) {
        // Whether two steps conflict is a coin toss, which a branch would often lose.
        const std::int64_t again = -static_cast<std::int64_t>(conflict_without_branches(task->step, step));
        task->priority ^= (task->priority ^ random.priority()) & again;
    }
    best->priority = random.priority();
    random_ = random;
    return best;
}

}  // namespace verbsim::sim
