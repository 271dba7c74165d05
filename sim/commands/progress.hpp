// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <chrono>
#include <cstdint>
#include <string>

namespace verbsim::sim {

/// One line on stderr, rewritten as a search goes on and wiped at its end. Silent unless stderr is a terminal.
class ProgressLine {
public:
    explicit ProgressLine(std::uint64_t total_schedules = 0);
    ProgressLine(const ProgressLine&) = delete;
    ProgressLine& operator=(const ProgressLine&) = delete;
    ~ProgressLine();

    [[nodiscard]] bool enabled() const { return enabled_; }
    void update(std::uint64_t schedules, std::size_t findings);
    void show(const std::string& text);

private:
    using Clock = std::chrono::steady_clock;

    std::uint64_t total_schedules_;
    bool enabled_;
    bool shown_ = false;
    Clock::time_point start_ = Clock::now();
    Clock::time_point last_shown_ = start_;
};

}  // namespace verbsim::sim
