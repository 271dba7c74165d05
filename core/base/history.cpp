// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/base/history.hpp"

namespace verbsim {

void History::add(const Event& event) {
    if (events_.size() == most_events) {
        events_.pop_front();
    }
    events_.push_back(event);
}

std::uint32_t History::intern(const std::vector<Site>& stack) {
    const auto [entry, added] = stack_numbers_.try_emplace(stack, static_cast<std::uint32_t>(stacks_.size() + 1));
    if (added) {
        stacks_.push_back(&entry->first);
    }
    return entry->second;
}

std::span<const Site> History::stack(std::uint32_t number) const {
    return number == 0 ? std::span<const Site>{} : *stacks_[number - 1];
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
