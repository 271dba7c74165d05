// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <cstdint>

#include "core/base/machine.hpp"

/// Reading the heap's shadow, in which each byte is the number of usable bytes in its granule.
namespace verbsim::check {

inline constexpr std::size_t shadow_granule_bytes = 8;
inline constexpr std::size_t least_red_zone_bytes = 64;

// A module publishes a block with stores that ThreadSanitizer cannot see, so it would take these reads for races.
/// For one byte or more, at an offset in the heap.
[[gnu::no_sanitize_thread]] inline bool lies_in_live_block(std::size_t first, std::size_t bytes) {
    const std::size_t used = machine().heap.used();
    if (bytes > used || first > used - bytes) [[unlikely]] {
        return false;
    }
    const auto* shadow = reinterpret_cast<const std::uint8_t*>(machine().shadow.base());
    // A range that leaves its block crosses a red zone, and these steps are too short to pass over one.
    for (std::size_t done = 0; done < bytes; done += least_red_zone_bytes) {
        if (shadow[(first + done) / shadow_granule_bytes] == 0) [[unlikely]] {
            return false;
        }
    }
    const std::size_t last = first + bytes - 1;
    return last % shadow_granule_bytes < shadow[last / shadow_granule_bytes];
}

/// A quicker `lies_in_live_block` for an offset that is in use, which says false for a range of two granules.
[[gnu::no_sanitize_thread]] inline bool lies_in_live_granule(std::size_t first, std::size_t bytes) {
    const auto* shadow = reinterpret_cast<const std::uint8_t*>(machine().shadow.base());
    return first % shadow_granule_bytes + bytes <= shadow[first / shadow_granule_bytes];
}

/// Whether the heap has nothing against the access.
[[gnu::always_inline]] inline bool is_sound(const void* address, std::size_t bytes) {
    const std::size_t offset = machine().heap.offset_of(address);
    return offset >= machine().heap.capacity() || lies_in_live_block(offset, bytes);
}

}  // namespace verbsim::check
