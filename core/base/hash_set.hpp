// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <algorithm>
#include <cstdint>

#include "core/base/arena.hpp"

namespace verbsim::arena {

/// A set of values that are hashes already. Each schedule fills its sets anew, so this one allocates no nodes.
class HashSet {
public:
    [[nodiscard]] std::size_t size() const { return size_; }
    [[nodiscard]] bool contains(std::uint64_t hash) const { return size_ != 0 && slots_[index_of(hash)] != 0; }

    /// True if it is new.
    bool insert(std::uint64_t hash) {
        if (2 * size_ >= slots_.size()) [[unlikely]] {
            grow();
        }
        const bool is_new = std::exchange(slots_[index_of(hash)], hash | 1U) == 0;
        size_ += is_new ? 1 : 0;
        return is_new;
    }

private:
    /// The lowest bit marks a slot that is in use.
    [[nodiscard]] std::size_t index_of(std::uint64_t hash) const {
        std::size_t index = hash >> 32U & (slots_.size() - 1);
        while (slots_[index] != 0 && slots_[index] != (hash | 1U)) {
            index = (index + 1) & (slots_.size() - 1);
        }
        return index;
    }

    void grow() {
        constexpr std::size_t first_slots = 16;
        for (const std::uint64_t hash :
             std::exchange(slots_, Vector<std::uint64_t>(std::max(first_slots, 4 * slots_.size())))) {
            if (hash != 0) {
                slots_[index_of(hash)] = hash;
            }
        }
    }

    Vector<std::uint64_t> slots_;
    std::size_t size_ = 0;
};

}  // namespace verbsim::arena
