// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "core/base/arena.hpp"
#include "core/base/call.hpp"
#include "core/check/memory.hpp"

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
    /// The same for those whose bytes have had some bits set, and the rest skipped.
    std::atomic<std::uint64_t> with_set_bits = 0;
    /// For changes.
    unsigned guard = 0;
};

namespace detail {
void note_store(const void* address, std::size_t bytes);
}

/// False if `note_store` would surely do nothing.
[[gnu::always_inline]] inline bool may_need_note(const void* address, std::size_t bytes) {
    const auto start = reinterpret_cast<std::uintptr_t>(address);
    if (!__builtin_constant_p(bytes) || (bytes != 4 && bytes != 8) || start % bytes != 0) {
        return checks_are_on;
    }
    const auto* skipped = arena::part_if_started<SkippedBytes>();
    const std::uintptr_t granule = start / SkippedBytes::granule_bytes;
    return skipped != nullptr && skipped->slots[granule % SkippedBytes::slot_count].load(std::memory_order_relaxed) >>
                                         SkippedBytes::mask_bits ==
                                     granule;
}

/// Comes before a write to any address.
[[gnu::always_inline]] inline void note_store(const void* address, std::size_t bytes) {
    if (may_need_note(address, bytes)) [[unlikely]] {
        detail::note_store(address, bytes);
    }
}

/// For what verbsim is about to do itself. Only the ends of a write matter, if they split a word.
inline void note_ragged_store(const void* address, std::size_t bytes, Access access) {
    if (access == Access::write && (reinterpret_cast<std::uintptr_t>(address) | bytes) % sizeof(fresh_word) != 0) {
        detail::note_store(address, bytes);
    }
}

/// `word |= bits` leaves an uninitialised word so. The first is for a word that has just been read, before the
/// `note_store`; if it says true, the second comes after that.
bool has_unset_bits(const void* word);
void note_set_bits(const void* word);

/// Comes after the `note_store` of a copy.
void copy_skipped(const void* to, const void* from, std::size_t bytes);

/// Reports bytes in the range that nothing has written, unless `origin` is in verbsim's own code. The range must be
/// readable. `receiver` completes "reach ...".
void expect_initialised(const void* address, std::size_t bytes, std::string_view receiver, const Origin& origin);

}  // namespace verbsim::check
