// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/search/fuzz/partners.hpp"

#include <algorithm>
#include <unordered_map>

namespace verbsim::sim {
namespace {

/// This many steps after a block of the aim count as its own, which takes in the helpers that it calls.
constexpr int steps_of_helpers = 3;
/// And this many after a partner's access, when it has the lock or the reference.
constexpr int steps_of_window = 2;

void add_once(std::vector<int>& positions, int position) {
    if (position >= 0 && std::find(positions.begin(), positions.end(), position) == positions.end()) {
        positions.push_back(position);
    }
}

}  // namespace

void PartnerLog::begin(const Workload& workload) {
    workload_ = &workload;
    task_ = 0;
    positions_.assign(1, std::nullopt);
    latest_position_ = -1;
    order_.clear();
    events_.clear();
}

void PartnerLog::on_step(const engine::Task& task, bool is_under_test) {
    task_ = task.id;
    if (task_ >= positions_.size()) {
        positions_.resize(task_ + 1);
    }
    if (is_under_test) {
        events_.push_back(event(task.step.call.site, task.step.object, false));
    }
}

void PartnerLog::on_workload_step(int position) {
    positions_[task_] = latest_position_ = position;
    add_once(order_, position);
}

PartnerLog::Event PartnerLog::event(Site site, const void* object, bool is_block) {
    const std::optional<int> own = positions_[task_];
    const bool is_alone = own && (*own < 0 || workload_->steps()[*own].task == 0);
    return {site, object, task_, static_cast<std::int16_t>(own.value_or(latest_position_)), is_block, is_alone};
}

PartnerLog::Result PartnerLog::finish(const std::function<bool(Site)>& is_in_aim) const {
    Result result{{.order = order_}};
    std::unordered_map<const void*, std::vector<const Event*>> uses_by_aim;
    std::vector<const Event*> others;
    std::vector<int> steps_left(positions_.size());
    for (const Event& event : events_) {
        if (event.is_block && is_in_aim(event.site)) {
            steps_left[event.task] = steps_of_helpers;
            add_once(result.pairing.aimed, event.position);
        } else if (!event.is_block && steps_left[event.task]-- <= 0) {
            others.push_back(&event);
        } else if (!event.is_block && event.object != nullptr) {
            std::vector<const Event*>& uses = uses_by_aim[event.object];
            if (std::none_of(uses.begin(), uses.end(), [&](const Event* use) { return use->task == event.task; })) {
                uses.push_back(&event);
            }
        }
    }
    if (uses_by_aim.empty()) {
        return result;
    }
    std::fill(steps_left.begin(), steps_left.end(), 0);
    for (const Event* event : others) {
        bool is_concurrent = steps_left[event->task]-- > 0;
        if (const auto uses = uses_by_aim.find(event->object); uses != uses_by_aim.end()) {
            result.sites.insert(event->site);
            add_once(result.pairing.partners, event->position);
            if (!event->is_alone && std::any_of(uses->second.begin(), uses->second.end(), [&](const Event* use) {
                    return use->task != event->task && !use->is_alone;
                })) {
                is_concurrent = true;
                steps_left[event->task] = steps_of_window;
            }
        }
        if (is_concurrent) {
            result.concurrent_sites.insert(event->site);
        }
    }
    return result;
}

}  // namespace verbsim::sim
