// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "core/base/finding.hpp"
#include "core/base/history.hpp"
#include "sim/session/gaps.hpp"
#include "sim/session/schedule.hpp"

namespace verbsim::sim {

/// Equal for findings of one kind, set of locks and site. It holds within one process and its children.
using FindingKey = std::uint64_t;
FindingKey key_of(const Finding& finding);

struct LogLine {
    int level;
    std::uint64_t time_ns;
    std::string text;
};

/// A run with history, stacks and the kernel log kept.
struct Recording {
    Schedule schedule;
    std::vector<Finding> findings;
    Gaps gaps;
    std::vector<LogLine> log;
    std::uint64_t dropped_log_lines = 0;
    History history;
    /// What an injected fault did, and where, if it struck.
    std::optional<Evidence> strike;
    std::uint64_t steps = 0;
    std::uint32_t preemptions = 0;
};

}  // namespace verbsim::sim
