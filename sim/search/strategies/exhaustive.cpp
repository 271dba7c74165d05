// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/search/strategies/exhaustive.hpp"

#include <algorithm>

#include "core/base/random.hpp"
#include "sim/session/replay.hpp"

namespace verbsim::sim {
namespace {

using engine::Task;

/// Past this, states are no longer remembered: the search stays complete and gets slower.
constexpr std::size_t most_states = 20'000'000;

bool costs_preemption(const engine::Choice& choice, const Task* task) {
    return choice.previous != nullptr && (task == choice.previous) == (choice.previous_relaxed >= relaxes_before_yield);
}

}  // namespace

void Exhaustive::begin(std::uint64_t /*seed*/) {
    depth_ = 0;
    preemptions_ = 0;
    trace_ = {};
}

Exhaustive::Branch Exhaustive::options_at(const engine::Choice& choice) {
    const auto option_for = [&](const Task* task) -> Option {
        const std::uint64_t past = trace_.past_of(*task);
        if (!bound_) {
            return {task->id, trace_.name() + past};
        }
        // Under a bound it matters who ran last, since going on with that task is free.
        return {task->id, mix(trace_.name() + past, past),
                preemptions_ + (choice.tasks.size() > 1 && costs_preemption(choice, task) ? 1 : 0)};
    };
    const Task* first = least_surprising(choice);
    Branch branch;
    for (const Task* task : choice.tasks) {
        const Option option = option_for(task);
        if (bound_ && option.preemptions > *bound_) {
            bound_mattered_ = true;
        } else if (task != first) {
            branch.push_back(option);
        }
    }
    branch.push_back(option_for(first));
    return branch;
}

bool Exhaustive::enter(Branch& branch) {
    for (; !branch.empty(); branch.pop_back()) {
        const Option& option = branch.back();
        const auto known = fewest_preemptions_.find(option.state);
        if (known == fewest_preemptions_.end() || option.preemptions < known->second) {
            if (option.state != 0 && fewest_preemptions_.size() < most_states) {
                fewest_preemptions_[option.state] = option.preemptions;
            }
            return true;
        }
    }
    return false;
}

Task* Exhaustive::pick(const engine::Choice& choice) {
    // A new task has to be named at the step at which it appears.
    for (const Task* task : choice.tasks) {
        if (is_starting(*task)) {
            trace_.past_of(*task);
        }
    }
    if (depth_ == path_.size()) {
        Branch branch = options_at(choice);
        if (!enter(branch)) {
            return nullptr;
        }
        path_.push_back(std::move(branch));
    }
    const Option& option = path_[depth_++].back();
    Task* task = find_task(choice, option.value);
    if (task == nullptr) {
        diverged_ = true;
        return nullptr;
    }
    preemptions_ = option.preemptions;
    trace_.add_step(*task);
    return task;
}

std::uint32_t Exhaustive::number(std::uint32_t count) {
    if (depth_ == path_.size()) {
        Branch& branch = path_.emplace_back();
        for (std::uint32_t value = count; value-- != 0;) {
            branch.push_back({value});
        }
    }
    const std::uint32_t value = path_[depth_++].back().value % count;
    trace_.add_number(value);
    return value;
}

std::uint32_t Exhaustive::deviate(engine::Deviation::Kind kind, std::uint32_t /*occasion*/, std::uint32_t count) {
    if (kind == engine::Deviation::Kind::stay) {
        // rmmod can cut a long stay short at any moment, so that has all the shorter ones in it.
        return 1;
    }
    if (depth_ == path_.size()) {
        const std::uint32_t preemptions = preemptions_ + (bound_ && kind != engine::Deviation::Kind::unload ? 1 : 0);
        Branch& branch = path_.emplace_back();
        if (bound_ && preemptions > *bound_) {
            bound_mattered_ = true;
        } else {
            for (std::uint32_t value = count - 1; value != 0; --value) {
                branch.push_back({value, 0, preemptions});
            }
        }
        branch.push_back({0, 0, preemptions_});
    }
    const Option& option = path_[depth_++].back();
    preemptions_ = option.preemptions;
    if (option.value != 0) {
        trace_.add_number(option.value * engine::all_deviations + static_cast<std::uint32_t>(kind));
    }
    return option.value % count;
}

bool Exhaustive::advance() {
    for (; !path_.empty(); path_.pop_back()) {
        path_.back().pop_back();
        if (enter(path_.back())) {
            return true;
        }
    }
    return false;
}

}  // namespace verbsim::sim
