// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/commands/progress.hpp"

#include <unistd.h>

#include <cstdio>

#include "core/base/text.hpp"

namespace verbsim::sim {

ProgressLine::ProgressLine(std::uint64_t total_schedules)
    : total_schedules_(total_schedules), enabled_(isatty(STDERR_FILENO) != 0) {}

ProgressLine::~ProgressLine() {
    if (shown_) {
        std::fputs("\r\033[K", stderr);
    }
}

void ProgressLine::update(std::uint64_t schedules, std::size_t findings) {
    const Clock::time_point now = Clock::now();
    if (now - last_shown_ < std::chrono::milliseconds(100)) {
        return;
    }
    last_shown_ = now;
    const double seconds = std::chrono::duration<double>(now - start_).count();
    show(fmt::format("{} ({}%), {:.0f} a second, {}", counted(schedules, "schedule"),
                     schedules * 100 / total_schedules_, static_cast<double>(schedules) / seconds,
                     counted(findings, "finding")));
}

void ProgressLine::show(const std::string& text) {
    if (enabled_) {
        shown_ = true;
        fmt::print(stderr, "\r{}\033[K", text);
    }
}

}  // namespace verbsim::sim
