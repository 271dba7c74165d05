// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>

#include "core/base/call.hpp"
#include "sim/module/module.hpp"

/// Line coverage of modules built with `BuildOptions::coverage`. The counters are outside the machine and shared with
/// child processes, so they add up over every schedule and every job.
namespace verbsim::sim {

struct FileCoverage {
    struct Function {
        int line = 0;
        std::uint64_t calls = 0;
    };

    std::map<int, std::uint64_t> runs_by_line;
    std::map<std::string, Function> functions;
};

class BlockObserver {
public:
    virtual ~BlockObserver() = default;
    virtual void on_block(Site site) = 0;
};

/// If not null, it is told of each block that runs, and a counter stops at 1.
inline BlockObserver* block_observer = nullptr;

/// Drops the counters of all modules so far.
void forget_coverage();

/// Call it before any of the module's code runs. Throws InputError.
void count_blocks_of(const Module& module);

/// By absolute path, without the kernel's headers but for those that are named, as frames name them.
std::map<std::string, FileCoverage> coverage_so_far(const std::set<std::string>& headers = {});

}  // namespace verbsim::sim
