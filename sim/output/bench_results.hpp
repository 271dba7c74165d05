// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/kernel/lock_times.hpp"

namespace verbsim::sim {

/// What `verbsim bench` measured.
struct BenchResults {
    /// One opcode at one size, or one control verb.
    struct Row {
        std::string benchmark;
        /// Empty for traffic.
        std::string verb;
        std::uint64_t bytes = 0;
        std::uint64_t median_ns = 0;
        std::uint64_t p99_ns = 0;
        /// The median of three measurements, and the other two.
        std::uint64_t per_second = 0;
        std::uint64_t least_per_second = 0;
        std::uint64_t most_per_second = 0;
        std::uint64_t p25_ns = 0;
        std::uint64_t p75_ns = 0;
    };

    struct Skip {
        std::string benchmark;
        std::string reason;
    };

    std::string driver;
    std::vector<Row> traffic;
    std::vector<Row> control;
    std::vector<Skip> skipped;
    /// The one that stopped the run with a finding, if any.
    std::string failed;
    /// How many processors other programs used meanwhile, and whether that was too many.
    double other_processors = 0;
    bool was_busy = false;
    /// The longest held first.
    std::vector<kernel::LockTime> locks;
};

}  // namespace verbsim::sim
