// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <bitset>

#include "core/base/random.hpp"
#include "sim/search/fuzz/campaign.hpp"

namespace verbsim::sim {

/// A list that processes append to at once. It lives in memory that starts as zeroes, and drops what does not fit.
template <class Item, std::size_t capacity>
class SharedList {
public:
    void append(const Item& item) {
        if (const std::size_t position = taken_++; position < capacity) {
            slots_[position].item = item;
            slots_[position].is_written = true;
        }
    }

    /// How many are there to read, given that `known` were.
    [[nodiscard]] std::size_t size(std::size_t known = 0) const {
        while (known < capacity && slots_[known].is_written) {
            ++known;
        }
        return known;
    }

    [[nodiscard]] bool empty() const { return !slots_[0].is_written; }
    const Item& operator[](std::size_t position) const { return slots_[position].item; }

private:
    struct Slot {
        std::atomic<bool> is_written;
        Item item;
    };

    std::atomic<std::size_t> taken_;
    std::array<Slot, capacity> slots_;
};

/// A byte for each key, where a few keys share theirs. Processes race on it, which costs at most a repeated run.
class SharedBytes {
public:
    std::atomic<std::uint8_t>& operator[](std::uint64_t key) { return bytes_[fold(key) % bytes_.size()]; }

private:
    std::array<std::atomic<std::uint8_t>, std::size_t{1} << 22U> bytes_;
};

struct SharedText {
    SharedText() = default;
    explicit SharedText(std::string_view text) { text.copy(letters.data(), letters.size() - 1); }

    std::array<char, 512> letters{};
};

/// It may seem to hold a few more than it has been given.
class BlockSet {
public:
    void add(Site block) { bits_.set(fold(block) % bits_.size()); }
    [[nodiscard]] bool holds(Site block) const { return bits_.test(fold(block) % bits_.size()); }

private:
    std::bitset<2048> bits_;
};

/// What the jobs of a campaign share.
struct SharedState {
    struct Entry {
        Workload workload;
        /// It came from a file.
        bool is_known;
        bool is_aimed_at;
        /// The blocks that it reached of those that are near the aim.
        BlockSet near_blocks;
        std::uint64_t steps;
        /// The way in which it reached them, if that took a fault or a stall.
        std::optional<Trial> trial = {};
    };

    struct Found {
        SharedText name;
        Workload workload;
        Trial trial;
        double seconds;
        /// The first this many of `racing_sites` were switch points.
        std::size_t racing_sites;
        bool is_limit;
        bool is_new_way;
    };

    static constexpr std::size_t most_workloads = 50'000;

    std::atomic<bool> stops;
    std::atomic<bool> has_urgent;
    std::atomic<std::uint64_t> schedules;
    std::atomic<std::size_t> feature_count;
    /// Workloads from files, and the first that no job has taken yet.
    SharedList<Workload, most_workloads> offered;
    std::atomic<std::size_t> next_offered;
    SharedList<Entry, most_workloads> corpus;
    SharedList<Found, 20'000> found;
    SharedList<Site, 100'000> racing_sites;

    SharedBytes features;
    /// By site: its nearness plus one, how often a task has been stalled there, and the nearness that runs have given
    /// it.
    SharedBytes nearness;
    SharedBytes stalls;
    SharedBytes learnt_nearness;
    /// By the innermost frames of a call: how often it has been made to fail.
    SharedBytes faults;
    /// By a finding's name: in how many ways it has been shown. By that and a way: whether it has, and how often it has
    /// been tried.
    SharedBytes ways;
    /// By nearness: the blocks that some workload of the corpus reaches. Two more lists have hashes that count as
    /// blocks: one for each chain of calls that has led to a block of the nearest kind, and one for each lead's block.
    static constexpr std::size_t chains = 5;
    static constexpr std::size_t leads = 6;
    std::array<SharedList<Site, 4'000>, leads + 1> near_blocks;
    SharedBytes is_listed_as_near;
};

}  // namespace verbsim::sim
