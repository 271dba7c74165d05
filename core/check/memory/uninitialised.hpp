// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "core/base/arena.hpp"
#include "core/base/call.hpp"
#include "core/base/machine.hpp"

/// Finds uninitialised memory by its value, which survives any copy and costs nothing until it is looked for. Less
/// than a word could have that value by chance, so such bytes count only if a store was seen to pass them over.
namespace verbsim::check {

/// What new heap blocks and stack variables hold. Two of them make no address, and nobody's test pattern has it.
inline constexpr wchar_t fresh_word = 0x5ac7'5a93;

/// For memory that starts on a word, and has room to end on one.
void make_fresh(void* address, std::size_t bytes);

/// A cache of the bytes that stores to part of a fresh word have left alone.
struct SkippedBytes {
    static constexpr std::uintptr_t granule_bytes = 8;
    static constexpr unsigned mask_bits = 8;

    static constexpr unsigned slot_count = 64;

    /// The number of a granule, and below it a bit for each of its bytes.
    std::array<std::atomic<std::uint64_t>, slot_count> slots{};
    /// A bit for each slot that is not empty.
    std::atomic<std::uint64_t> occupied = 0;
    /// For changes.
    unsigned guard = 0;
};

namespace detail {
void note_store(const void* address, std::size_t bytes);
}

/// Comes before a write to any address.
[[gnu::always_inline]] inline void note_store(const void* address, std::size_t bytes) {
    const auto start = reinterpret_cast<std::uintptr_t>(address);
    if (__builtin_constant_p(bytes) && (bytes == 4 || bytes == 8) && start % bytes == 0) {
        auto* skipped = arena::part_if_started<SkippedBytes>();
        const std::uintptr_t granule = start / SkippedBytes::granule_bytes;
        if (skipped == nullptr || skipped->slots[granule % SkippedBytes::slot_count].load(std::memory_order_relaxed) >>
                                          SkippedBytes::mask_bits !=
                                      granule) [[likely]] {
            return;
        }
    } else if (!checks_are_on) {
        return;
    }
    detail::note_store(address, bytes);
}

/// Comes after the `note_store` of a copy.
void copy_skipped(const void* to, const void* from, std::size_t bytes);

/// Reports bytes in the range that nothing has written, unless `origin` is in verbsim's own code. The range must be
/// readable. `receiver` completes "reach ...".
void expect_initialised(const void* address, std::size_t bytes, std::string_view receiver, const Origin& origin);

}  // namespace verbsim::check
