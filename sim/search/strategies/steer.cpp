// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/search/strategies/steer.hpp"

#include <algorithm>

namespace verbsim::sim {
namespace {

bool is_among(const std::vector<Site>& sites, const engine::Task& task) {
    return std::find(sites.begin(), sites.end(), task.step.call.site) != sites.end();
}

}  // namespace

void Steer::begin(std::uint64_t seed) {
    constexpr std::uint32_t rarest_hold = 3;
    SeededStrategy::begin(seed);
    prediction_ = &knowledge_.predictions[random_.below(knowledge_.predictions.size())];
    hold_before_second_ = !prediction_->want_sites.empty() && random_.below(2) == 0;
    one_in_ = 1 + random_.below(rarest_hold);
    steps_waited_ = 0;
    std::fill(places_.begin(), places_.end(), Place::unjudged);
    std::fill(took_first_lock_.begin(), took_first_lock_.end(), 0);
}

Steer::Place Steer::judge(const engine::Task& task, bool just_took_first_lock) {
    const bool in_place = hold_before_second_ ? is_among(prediction_->want_sites, task) : just_took_first_lock;
    return in_place && task.locks_held != 0 && random_.below(one_in_) == 0 ? Place::held : Place::passing;
}

engine::Task* Steer::pick(const engine::Choice& choice) {
    free_.clear();
    for (engine::Task* task : choice.tasks) {
        Place& place = entry_for(places_, *task);
        if (place == Place::unjudged) {
            place = judge(*task, entry_for(took_first_lock_, *task) != 0);
        }
        if (place != Place::held) {
            free_.push_back(task);
        }
    }
    steps_waited_ = free_.size() == choice.tasks.size() ? 0 : steps_waited_ + 1;
    const bool release = free_.empty() || steps_waited_ > 2 * knowledge_.profile.steps;
    const std::span<engine::Task* const> tasks = release ? choice.tasks : free_;
    engine::Task* chosen = tasks[random_.below(tasks.size())];
    places_[chosen->id] = Place::unjudged;
    took_first_lock_[chosen->id] = is_among(prediction_->hold_sites, *chosen) ? 1 : 0;
    return chosen;
}

}  // namespace verbsim::sim
