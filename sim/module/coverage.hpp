// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>

/// The block counters, as lines and functions.
namespace verbsim::sim {

struct FileCoverage {
    struct Function {
        int line = 0;
        std::uint64_t calls = 0;
    };

    std::map<int, std::uint64_t> runs_by_line;
    std::map<std::string, Function> functions;
};

/// By absolute path, without the kernel's headers but for those that are named, as frames name them.
std::map<std::string, FileCoverage> coverage_so_far(const std::set<std::string>& headers = {});

}  // namespace verbsim::sim
