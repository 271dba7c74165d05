// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/search/strategies/exhaustive.hpp"

#include <numeric>

#include "sim/search/strategies/random_walk.hpp"
#include "sim/session/replay.hpp"

namespace verbsim::sim {
namespace {

using engine::Task;

/// Past this, states are no longer remembered: the search stays complete and gets slower.
constexpr std::size_t most_states = 20'000'000;

bool costs_preemption(const engine::Choice& choice, const Task* task) {
    return choice.previous != nullptr && (task == choice.previous) == (choice.previous_relaxed >= patient_relaxes);
}

}  // namespace

void Exhaustive::begin(std::uint64_t /*seed*/) {
    depth_ = 0;
    preemptions_ = 0;
    pasts_.clear();
    trails_.clear();
    sum_of_pasts_ = 0;
    last_past_ = 0;
    last_global_step_ = 0;
}

std::uint64_t Exhaustive::name_of_state(const engine::Choice& choice) {
    std::uint64_t name = sum_of_pasts_;
    for (const Task* task : choice.tasks) {
        // Ids depend on the order of spawns, so a new task is named after the step that it appeared at.
        std::uint64_t& past = entry_for(pasts_, *task);
        if (past == 0) {
            past = task->id == engine::clock_task_id ? 1 : mix(last_past_, task->id);
        }
        name += mix(past, task == choice.previous ? 1 : 2);
    }
    return name;
}

bool Exhaustive::open_branch(const engine::Choice& choice, std::uint64_t state) {
    if (const auto known = fewest_preemptions_.find(state);
        known != fewest_preemptions_.end() && known->second <= preemptions_) {
        return false;
    }
    if (fewest_preemptions_.size() < most_states) {
        fewest_preemptions_[state] = preemptions_;
    }
    const Task* first = least_surprising(choice);
    Branch branch{{first->id}};
    for (const Task* task : choice.tasks) {
        if (task != first && costs_preemption(choice, task) && preemptions_ >= bound_) {
            bound_mattered_ = true;
        } else if (task != first) {
            branch.options.push_back(task->id);
        }
    }
    path_.push_back(std::move(branch));
    return true;
}

Task* Exhaustive::pick(const engine::Choice& choice) {
    const std::uint64_t state = name_of_state(choice);
    Task* task = choice.tasks.front();
    if (choice.tasks.size() > 1) {
        if (depth_ == path_.size() && !open_branch(choice, state)) {
            return nullptr;
        }
        const Branch& branch = path_[depth_++];
        task = find_task(choice, branch.options[branch.taken]);
        if (task == nullptr) {
            diverged_ = true;
            return nullptr;
        }
        preemptions_ += costs_preemption(choice, task) ? 1 : 0;
    }
    take(*task);
    return task;
}

void Exhaustive::take(const Task& task) {
    const engine::Step& step = task.step;
    std::uint64_t past = mix(mix(pasts_[task.id], step.call.site), last_global_step_);
    // An alarm, the landing of a handler and a sweep can each depend on any other step.
    const bool lands = task.context != engine::Context::process && task.stack.empty();
    if (task.id == engine::clock_task_id || lands || step.action == engine::Action::sweep) {
        past = mix(past, sum_of_pasts_);
        last_global_step_ = past;
    } else if (step.object != nullptr) {
        Trail& trail = trails_[step.object];
        past = mix(past, trail.written);
        if (engine::only_reads(step)) {
            trail.read += past;
        } else {
            past = mix(past, trail.read);
            trail = {past, 0};
        }
    }
    sum_of_pasts_ += past;
    pasts_[task.id] = last_past_ = past;
}

std::uint32_t Exhaustive::number(std::uint32_t count) {
    if (depth_ == path_.size()) {
        Branch& branch = path_.emplace_back(Branch{std::vector<std::uint32_t>(count)});
        std::iota(branch.options.begin(), branch.options.end(), 0);
    }
    const Branch& branch = path_[depth_++];
    const std::uint32_t value = branch.options[branch.taken] % count;
    last_global_step_ = mix(sum_of_pasts_, value);
    sum_of_pasts_ += last_global_step_;
    return value;
}

bool Exhaustive::advance() {
    while (!path_.empty() && ++path_.back().taken == path_.back().options.size()) {
        path_.pop_back();
    }
    return !path_.empty();
}

}  // namespace verbsim::sim
