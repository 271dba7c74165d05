// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/base/history.hpp"

namespace verbsim::sim {

/// What each task did when, in steps of the schedule, from a History's marks.
struct Timeline {
    struct Span {
        enum class Type : std::uint8_t { run, hold, lock_wait, wait };

        Type type;
        /// Its task, and the step at which it begins.
        Origin origin;
        std::uint64_t end = 0;
        /// It had not ended by the last step.
        bool open = true;
        /// A lock's class, or what is waited for.
        std::string name = {};
        bool shared = false;
        const void* object = nullptr;

        /// "holds lock_a for reading".
        [[nodiscard]] std::string label() const;
    };

    /// The first time that a task asked for one class of lock while the latest that it held was of another.
    struct Order {
        std::string held;
        std::string wanted;
        Origin origin;
    };

    /// In order of beginning.
    std::vector<Span> spans;
    std::vector<Order> orders;
};

/// Up to and including `last_step`.
Timeline timeline_of(const History& history, std::uint64_t last_step);

}  // namespace verbsim::sim
