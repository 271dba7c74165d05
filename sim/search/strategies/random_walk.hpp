// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "core/base/random.hpp"
#include "core/engine/strategy.hpp"

namespace verbsim::sim {

/// What the randomised strategies share: a generator, which also answers for numbers.
class SeededStrategy : public engine::Strategy {
public:
    void begin(std::uint64_t seed) override { random_ = Random(seed); }
    std::uint32_t number(std::uint32_t count) final { return random_.below(count); }

protected:
    Random random_;
};

/// Any task, with equal chances, at every step.
class RandomWalk final : public SeededStrategy {
public:
    engine::Task* pick(const engine::Choice& choice) override {
        return choice.tasks[choice.tasks.size() == 1 ? 0 : random_.below(choice.tasks.size())];
    }
};

/// A random walk in which time seldom passes while tasks can run, as on a machine that is not overloaded. For `run`.
class TypicalWalk final : public SeededStrategy {
public:
    engine::Task* pick(const engine::Choice& choice) override {
        constexpr std::uint32_t clock_one_in = 64;
        for (;;) {
            engine::Task* task = choice.tasks[random_.below(choice.tasks.size())];
            if (task->id != engine::clock_task_id || random_.below(clock_one_in) == 0) {
                return task;
            }
        }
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
