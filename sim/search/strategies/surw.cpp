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

bool Surw::is_interesting(const Task& task) const {
    return task.step.object == object_;
}

void Surw::draw_among_all() {
    steps_waited_ = 0;
    std::uint64_t ticket = random_.below(total_left_);
    for (intended_ = 0; intended_ < left_.size() && ticket >= left_[intended_]; ++intended_) {
        ticket -= left_[intended_];
    }
}

Task* Surw::draw_among(std::span<Task* const> tasks) {
    // A task that outruns its profile still counts as having one step left.
    const auto weight = [&](const Task* task) { return std::max(entry_for(left_, *task), 1U); };
    std::uint64_t total = 0;
    for (const Task* task : tasks) {
        total += weight(task);
    }
    std::uint64_t ticket = random_.below(total);
    std::size_t index = 0;
    for (; ticket >= weight(tasks[index]); ++index) {
        ticket -= weight(tasks[index]);
    }
    return tasks[index];
}

Task* Surw::pick(const engine::Choice& choice) {
    Task* chosen = choice.tasks.front();
    if (object_ == nullptr) {
        chosen = choice.tasks.size() == 1 ? chosen : draw_among(choice.tasks);
        std::uint32_t& left = entry_for(left_, *chosen);
        left -= left != 0 ? 1 : 0;
        return chosen;
    }
    free_.clear();
    waiting_.clear();
    for (Task* task : choice.tasks) {
        (is_interesting(*task) && task->id != intended_ ? waiting_ : free_).push_back(task);
    }
    if (!waiting_.empty() && (free_.empty() || ++steps_waited_ > profile_.steps)) {
        chosen = draw_among(waiting_);
    } else {
        chosen = free_[free_.size() == 1 ? 0 : random_.below(free_.size())];
    }
    if (is_interesting(*chosen)) {
        if (std::uint32_t& left = entry_for(left_, *chosen); left != 0) {
            --left;
            --total_left_;
        }
        draw_among_all();
    }
    return chosen;
}

}  // namespace verbsim::sim
