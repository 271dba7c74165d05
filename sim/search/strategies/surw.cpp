// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/search/strategies/surw.hpp"

#include <algorithm>
#include <numeric>

namespace verbsim::sim {

using engine::Task;

void Surw::begin(std::uint64_t seed) {
    SeededStrategy::begin(seed);
    const std::size_t index = random_.below(profile_.objects.size() + 1);
    const bool one_object = index < profile_.objects.size();
    object_ = one_object ? profile_.objects[index].object : nullptr;
    left_ = one_object ? profile_.objects[index].steps : profile_.steps_by_task;
    total_left_ = std::accumulate(left_.begin(), left_.end(), std::uint64_t{0});
    draw_among_all();
}

/// A task that outruns its profile still counts as having one step left.
std::uint32_t Surw::weight_of(const Task& task) const {
    return task.id < left_.size() ? std::max(left_[task.id], 1U) : 1;
}

void Surw::count_step(const Task& task) {
    if (task.id < left_.size()) {
        const std::uint32_t counted = std::min(left_[task.id], 1U);
        left_[task.id] -= counted;
        total_left_ -= counted;
    }
}

// The draws count to the end of their lists: to stop at a random place would cost more, in mispredictions.

void Surw::draw_among_all() {
    const std::uint32_t ticket = random_.below(total_left_);
    std::uint32_t sum = 0;
    std::uint32_t passed = 0;
    for (const std::uint32_t left : left_) {
        sum += left;
        passed += sum <= ticket ? 1 : 0;
    }
    intended_ = passed;
    steps_waited_ = 0;
}

Task* Surw::draw_among(std::span<Task* const> tasks) {
    std::uint32_t total = 0;
    for (const Task* task : tasks) {
        total += weight_of(*task);
    }
    const std::uint32_t ticket = random_.below(total);
    std::uint32_t sum = 0;
    std::size_t passed = 0;
    for (const Task* task : tasks) {
        sum += weight_of(*task);
        passed += sum <= ticket ? 1 : 0;
    }
    return tasks[passed];
}

Task* Surw::pick(const engine::Choice& choice) {
    if (object_ == nullptr) {
        Task* chosen = choice.tasks.size() == 1 ? choice.tasks.front() : draw_among(choice.tasks);
        count_step(*chosen);
        return chosen;
    }
    const std::size_t count = choice.tasks.size();
    if (sorted_.size() < count) {
        sorted_.resize(count);
    }
    Task** free_end = sorted_.data();
    Task** waiting = sorted_.data() + count;
    for (Task* task : choice.tasks) {
        const int waits = static_cast<int>(task->step.object == object_) & static_cast<int>(task->id != intended_);
        *free_end = waiting[-1] = task;
        free_end += 1 - waits;
        waiting -= waits;
    }
    const auto free = static_cast<std::size_t>(free_end - sorted_.data());
    steps_waited_ += free != count ? 1 : 0;
    Task* chosen = free == 0 || (steps_waited_ > profile_.steps && free != count) ? draw_among({waiting, count - free})
                                                                                  : sorted_[random_.below(free)];
    if (chosen->step.object == object_) {
        count_step(*chosen);
        draw_among_all();
    }
    return chosen;
}

}  // namespace verbsim::sim
