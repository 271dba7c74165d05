// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/base/history.hpp"

#include <utility>

#include "core/base/random.hpp"

namespace verbsim {

History::History(Scope scope, std::shared_ptr<const History> boot)
    : scope_(scope),
      boot_(std::move(boot)),
      boot_stacks_(boot_ ? static_cast<std::uint32_t>(boot_->stacks_.size()) : 0) {}

void History::add(const Event& event) {
    if (events_.size() == most_events) {
        events_.pop_front();
    }
    events_.push_back(event);
}

void History::add_mark(Mark&& mark) {
    if (marks_.size() == most_events) {
        marks_.pop_front();
    }
    marks_.push_back(std::move(mark));
}

void History::add_driver_call(const DriverCall& call) {
    if (driver_calls_.size() == most_events) {
        driver_calls_.pop_front();
    }
    driver_calls_.push_back(call);
}

std::uint32_t History::intern(std::span<const Site> stack) {
    // Only the additions depend on each other.
    std::uint64_t hash = 1;
    for (std::size_t depth = 0; depth < stack.size(); ++depth) {
        hash += mix(depth, stack[depth]);
    }
    const auto [entry, added] =
        stack_numbers_by_hash_.try_emplace(hash, boot_stacks_ + static_cast<std::uint32_t>(stacks_.size() + 1));
    if (added) {
        stacks_.emplace_back(stack.begin(), stack.end());
    }
    return entry->second;
}

std::span<const Site> History::stack(std::uint32_t number) const {
    if (number == 0) {
        return {};
    }
    return number <= boot_stacks_ ? boot_->stacks_[number - 1] : stacks_[number - boot_stacks_ - 1];
}

void History::name_task(std::uint32_t task, std::string name) {
    constexpr std::uint32_t kept = 30'000;
    task_names_[task] = std::move(name);
    if (task > 2 * kept) {
        task_names_.erase(task - kept);
    }
}

std::string History::task_name(std::uint32_t task) const {
    if (task >= Origin::boot_task) {
        const std::string name = (boot_ ? *boot_ : *this).task_name(task - Origin::boot_task);
        return name.empty() ? name : name + " at boot";
    }
    if (const auto found = task_names_.find(task); found != task_names_.end()) {
        return found->second;
    }
    return boot_ ? boot_->task_name(task) : std::string{};
}

std::string History::object_name(const void* object) const {
    if (const auto found = object_names_.find(object); found != object_names_.end()) {
        return found->second;
    }
    return boot_ ? boot_->object_name(object) : std::string{};
}

}  // namespace verbsim
