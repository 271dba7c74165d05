// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/base/history.hpp"

#include "core/base/random.hpp"

namespace verbsim {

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
    std::uint64_t hash = 0;
    for (const Site site : stack) {
        hash = fold(hash + site);
    }
    const auto [entry, added] =
        stack_numbers_by_hash_.try_emplace(hash, static_cast<std::uint32_t>(stacks_.size() + 1));
    if (added) {
        stacks_.emplace_back(stack.begin(), stack.end());
    }
    return entry->second;
}

std::span<const Site> History::stack(std::uint32_t number) const {
    return number == 0 ? std::span<const Site>{} : stacks_[number - 1];
}

void History::name_task(std::uint32_t task, std::string name) {
    constexpr std::uint32_t kept = 30'000;
    task_names_[task] = std::move(name);
    if (task > 2 * kept) {
        task_names_.erase(task - kept);
    }
}

std::string History::task_name(std::uint32_t task) const {
    const auto found = task_names_.find(task);
    return found == task_names_.end() ? std::string{} : found->second;
}

std::string History::object_name(const void* object) const {
    const auto found = object_names_.find(object);
    return found == object_names_.end() ? std::string{} : found->second;
}

}  // namespace verbsim
