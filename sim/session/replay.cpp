// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/session/replay.hpp"

#include <algorithm>

namespace verbsim::sim {

using engine::Task;

Replay::Replay(const engine::Decisions& decisions) : decisions_(decisions) {
    for (const engine::Deviation& deviation : decisions.deviations) {
        deviations |= bit_of(deviation.kind);
    }
}

void Replay::begin(std::uint64_t /*seed*/) {
    turn_ = 0;
    steps_taken_ = 0;
    numbers_taken_ = 0;
}

Task* Replay::pick(const engine::Choice& choice) {
    for (; turn_ < decisions_.turns.size(); ++turn_, steps_taken_ = 0) {
        const engine::Decisions::Turn turn = decisions_.turns[turn_];
        if (Task* task = find_task(choice, turn.task); task != nullptr && steps_taken_ < turn.steps) {
            ++steps_taken_;
            return task;
        }
    }
    return least_surprising(choice);
}

std::uint32_t Replay::number(std::uint32_t count) {
    return numbers_taken_ < decisions_.numbers.size() ? decisions_.numbers[numbers_taken_++] % count : 0;
}

std::uint32_t Replay::deviate(engine::Deviation::Kind kind, std::uint32_t occasion, std::uint32_t count) {
    for (const engine::Deviation& deviation : decisions_.deviations) {
        if (deviation.kind == kind && deviation.occasion == occasion) {
            return std::min(deviation.value, count - 1);
        }
    }
    return 0;
}

Task* least_surprising(const engine::Choice& choice) {
    if (choice.previous != nullptr && choice.previous_relaxed < relaxes_before_yield) {
        return choice.previous;
    }
    // Unsigned arithmetic wraps round, which puts the clock's 0 and the ids up to `after` last.
    const std::uint32_t after = choice.previous != nullptr ? choice.previous->id : engine::clock_task_id;
    return *std::min_element(choice.tasks.begin(), choice.tasks.end(), [after](const Task* left, const Task* right) {
        return left->id - after - 1 < right->id - after - 1;
    });
}

Task* find_task(const engine::Choice& choice, std::uint32_t id) {
    const auto found =
        std::find_if(choice.tasks.begin(), choice.tasks.end(), [id](const Task* task) { return task->id == id; });
    return found == choice.tasks.end() ? nullptr : *found;
}

}  // namespace verbsim::sim
