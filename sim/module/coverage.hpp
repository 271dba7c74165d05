// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <array>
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

/// A cache, small enough to stay near the processor, of edges that have nothing more to teach.
class KnownEdges {
public:
    void add(std::uint64_t edge) { tags_[edge % tags_.size()] = tag_of(edge); }
    [[nodiscard]] bool holds(std::uint64_t edge) const { return tags_[edge % tags_.size()] == tag_of(edge); }

private:
    static std::uint16_t tag_of(std::uint64_t edge) { return static_cast<std::uint16_t>(edge >> 48U | 1U); }

    std::array<std::uint16_t, std::size_t{1} << 16U> tags_{};
};

class BlockObserver {
public:
    virtual ~BlockObserver() = default;
    /// `edge` is a hash of the block and the one before it.
    virtual void on_block(Site site, std::uint64_t edge) = 0;

    /// The observer sets it to 0 when another task runs.
    Site last_block = 0;
    /// If not null, these edges are neither told nor counted.
    const KnownEdges* known_edges = nullptr;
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
