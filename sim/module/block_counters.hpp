// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>

#include "core/base/call.hpp"
#include "sim/module/loaded_objects.hpp"
#include "sim/module/module.hpp"

/// Counts the runs of each block of modules built with `BuildOptions::coverage`. The counters are outside the machine
/// and shared with child processes, so they add up over every schedule and every job.
namespace verbsim::sim {

struct CountedModule {
    /// A block starts with `call *counter(%rip)`.
    static constexpr std::uint64_t call_bytes = 6;

    std::shared_ptr<const LoadedObject> object;
    std::span<const std::byte> mapping;
    std::uint64_t* counters;

    /// For the call that returns to this offset in the mapping.
    [[nodiscard]] std::uint64_t& counter(std::uint64_t offset) const { return counters[offset / call_bytes]; }
};

/// A cache, small enough to stay near the processor, of edges or the like that have nothing more to teach.
class KnownHashes {
public:
    void add(std::uint64_t hash) { tags_[hash % tags_.size()] = tag_of(hash); }
    [[nodiscard]] bool holds(std::uint64_t hash) const { return tags_[hash % tags_.size()] == tag_of(hash); }

private:
    static std::uint16_t tag_of(std::uint64_t hash) { return static_cast<std::uint16_t>(hash >> 48U | 1U); }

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
    const KnownHashes* known_edges = nullptr;
};

/// If not null, it is told of each block that runs, and a counter stops at 1.
inline BlockObserver* block_observer = nullptr;

/// Drops the counters of all modules so far.
void forget_coverage();

/// Call it before any of the module's code runs. Throws InputError.
void count_blocks_of(const Module& module);

/// A later one may be mapped where an earlier one was.
std::span<const CountedModule> counted_modules();

}  // namespace verbsim::sim
