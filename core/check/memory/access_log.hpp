// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <array>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "core/check/memory/races.hpp"

namespace verbsim::check {

/// For each eight bytes of memory, the accesses that a later one could still race with, oldest first.
class AccessLog {
public:
    static constexpr std::uintptr_t cell_bytes = 8;

    struct Record {
        Origin origin;
        std::uint32_t time;
        std::uint8_t slot;
        std::uint8_t byte_mask;
        Access access;
        Marking marking;
        bool tolerated;
        /// An index plus one.
        std::uint32_t next = 0;
    };

    /// Drops the cell's records that `is_replaced`, and adds `fresh`.
    template <class Predicate>
    void add(std::uintptr_t cell, const Record& fresh, Predicate is_replaced) {
        if (free_ == 0) {
            records_.emplace_back();
            free_ = static_cast<std::uint32_t>(records_.size());
        }
        std::uint32_t& end = sift(chunk_at(cell / chunk_bytes)[cell % chunk_bytes / cell_bytes], is_replaced);
        end = std::exchange(free_, records_[free_ - 1].next);
        records_[end - 1] = fresh;
    }

    /// Drops the records of a range that `is_replaced`.
    template <class Predicate>
    void erase_if(std::uintptr_t start, std::size_t bytes, Predicate is_replaced) {
        const auto sift_chunk = [&](std::uintptr_t number, Chunk& chunk) {
            for (std::size_t index = 0; index < chunk.size(); ++index) {
                if (number * chunk_bytes + index * cell_bytes - start < bytes) {
                    sift(chunk[index], is_replaced);
                }
            }
        };
        if (bytes / chunk_bytes > chunks_.size()) {
            for (auto& [number, chunk] : chunks_) {
                if (number - start / chunk_bytes <= bytes / chunk_bytes + 1) {
                    sift_chunk(number, chunk);
                }
            }
            return;
        }
        for (std::uintptr_t number = start / chunk_bytes; number * chunk_bytes < start + bytes; ++number) {
            if (const auto found = chunks_.find(number); found != chunks_.end()) {
                sift_chunk(number, found->second);
            }
        }
    }

    void clear() {
        chunks_.clear();
        recent_ = {};
        records_.clear();
        free_ = 0;
    }

private:
    static constexpr std::uintptr_t chunk_bytes = 512;
    /// The first record of each cell.
    using Chunk = std::array<std::uint32_t, chunk_bytes / cell_bytes>;

    Chunk& chunk_at(std::uintptr_t number) {
        auto& [known, chunk] = recent_[number * 0x9e37'79b9'7f4a'7c15U >> 56U];
        if (known != number || chunk == nullptr) {
            known = number;
            chunk = &chunks_[number];
        }
        return *chunk;
    }

    /// Gives the link that ends the list.
    template <class Predicate>
    std::uint32_t& sift(std::uint32_t& first, Predicate is_replaced) {
        std::uint32_t* link = &first;
        while (*link != 0) {
            if (Record& record = records_[*link - 1]; is_replaced(record)) {
                *link = std::exchange(record.next, std::exchange(free_, *link));
            } else {
                link = &record.next;
            }
        }
        return *link;
    }

    std::unordered_map<std::uintptr_t, Chunk> chunks_;
    std::array<std::pair<std::uintptr_t, Chunk*>, 256> recent_{};
    std::vector<Record> records_;
    std::uint32_t free_ = 0;
};

}  // namespace verbsim::check
