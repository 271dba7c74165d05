// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/search/strategies/profiler.hpp"

#include <algorithm>

#include "sim/search/strategies/random_walk.hpp"

namespace verbsim::sim {

engine::Task* Profiler::pick(const engine::Choice& choice) {
    // These keep a profile's size, and the cost of a draw from it, bounded.
    constexpr std::size_t most_objects = 256;
    constexpr std::uint32_t most_tasks = 256;
    engine::Task* task = inner_.pick(choice);
    ++profile_.steps;
    stops.note(*task);
    if (task->id >= most_tasks) {
        return task;
    }
    ++entry_for(profile_.steps_by_task, *task);
    const void* object = task->step.object;
    if (object != nullptr && (positions_.size() < most_objects || positions_.contains(object))) {
        const auto [position, added] = positions_.try_emplace(object, profile_.objects.size());
        if (added) {
            profile_.objects.push_back({object, {}});
        }
        ++entry_for(profile_.objects[position->second].steps, *task);
    }
    return task;
}

Profile Profiler::finish() && {
    std::erase_if(profile_.objects, [](const Profile::SharedObject& shared) {
        return std::count_if(shared.steps.begin(), shared.steps.end(), [](std::uint32_t steps) { return steps != 0; }) <
               2;
    });
    const auto trim = [](StepCounts& counts) {
        while (!counts.empty() && counts.back() == 0) {
            counts.pop_back();
        }
    };
    trim(profile_.steps_by_task);
    for (Profile::SharedObject& shared : profile_.objects) {
        trim(shared.steps);
    }
    return std::move(profile_);
}

}  // namespace verbsim::sim
