// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <algorithm>

#include "core/base/random.hpp"
#include "core/engine/strategy.hpp"
#include "sim/search/strategies/deviation_plan.hpp"

namespace verbsim::sim {

/// A congruential generator, of which only the high bits count. Each number is ready before it is asked for, because
/// the processor stands waiting to learn which task is next.
class FastRandom {
public:
    explicit FastRandom(std::uint64_t seed = 0) : state_(mix(seed, 0)) {}

    /// From 0 to `bound - 1`.
    std::uint32_t below(std::uint64_t bound) { return static_cast<std::uint32_t>(((next() >> 32U) * bound) >> 32U); }
    /// Above 0.
    std::int64_t priority() { return static_cast<std::int64_t>(next() >> 1U | 1U); }

private:
    std::uint64_t next() { return std::exchange(state_, state_ * 0xd134'2543'de82'ef95U + 1); }

    std::uint64_t state_;
};

/// What the strategies of a search share: a generator, which also answers for numbers.
class SeededStrategy : public engine::Strategy {
public:
    void begin(std::uint64_t seed) override { random_ = FastRandom(seed); }
    std::uint32_t number(std::uint32_t count) final { return random_.below(count); }
    std::uint32_t deviate(engine::Deviation::Kind kind, std::uint32_t /*occasion*/, std::uint32_t count) final {
        was_offered_stale_load |= kind == engine::Deviation::Kind::stale_load;
        return deviation_plan_.decide(kind, count);
    }

    /// For the next run.
    void follow(const DeviationPlan& plan) {
        deviation_plan_ = plan;
        deviations = plan.kinds();
    }

    bool was_offered_stale_load = false;

protected:
    /// The task of the highest priority. Those that have none draw one.
    engine::Task* highest(std::span<engine::Task* const> tasks) {
        engine::Task* best = tasks.front();
        std::int64_t best_priority = INT64_MIN;
        for (engine::Task* task : tasks) {
            if (task->priority == 0) [[unlikely]] {
                task->priority = random_.priority();
            }
            best = task->priority > best_priority ? task : best;
            best_priority = std::max(best_priority, task->priority);
        }
        return best;
    }

    FastRandom random_;

private:
    DeviationPlan deviation_plan_;
};

/// Any task, with equal chances, at every step.
class RandomWalk final : public SeededStrategy {
public:
    engine::Task* pick(const engine::Choice& choice) override {
        return choice.tasks[random_.below(choice.tasks.size())];
    }
};

/// A table by task id that grows as tasks appear.
template <class Value>
Value& entry_for(std::vector<Value>& table, const engine::Task& task) {
    if (task.id >= table.size()) {
        table.resize(task.id * 2 + 8);
    }
    return table[task.id];
}

}  // namespace verbsim::sim
