// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "core/base/random.hpp"
#include "core/engine/strategy.hpp"

namespace verbsim::sim {

/// A random walk in which time seldom passes while tasks can run, as on a machine that is not overloaded, and never
/// so that a wait times out. For `run`,
/// and for bringing devices up: saved schedules start from there, so its choices for a seed must stay as they are.
class TypicalWalk final : public engine::Strategy {
public:
    void begin(std::uint64_t seed) override { random_ = Random(seed); }
    std::uint32_t number(std::uint32_t count) override { return random_.below(count); }

    engine::Task* pick(const engine::Choice& choice) override {
        constexpr std::uint32_t clock_one_in = 64;
        for (;;) {
            engine::Task* task = choice.tasks[random_.below(choice.tasks.size())];
            if (task->id != engine::clock_task_id || (random_.below(clock_one_in) == 0 && !task->timed)) {
                return task;
            }
        }
    }

private:
    Random random_;
};

}  // namespace verbsim::sim
