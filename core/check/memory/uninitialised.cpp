// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/check/memory/uninitialised.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cwchar>

#include "core/base/export.hpp"
#include "core/base/finding.hpp"
#include "core/base/guard.hpp"
#include "core/base/machine.hpp"
#include "core/base/text.hpp"
#include "core/check/memory/stack.hpp"
#include "core/check/report.hpp"
#include "core/engine/engine.hpp"

namespace verbsim::check {
namespace {

constexpr std::uintptr_t fresh_bytes = sizeof(fresh_word);
/// Takes the place of `fresh_word` before part of it is stored to, since the store might leave that as it is.
constexpr wchar_t touched_word = 0x5bc6'5b92;
constexpr std::uintptr_t skipped_granule_bytes = SkippedBytes::granule_bytes;

// The word may reach into a red zone.
[[gnu::no_sanitize_address, gnu::no_sanitize_thread]] bool is_in_fresh_word(std::uintptr_t byte) {
    return *reinterpret_cast<const wchar_t*>(byte - byte % fresh_bytes) == fresh_word;
}

/// The bits of a granule's bytes that lie in a range.
std::uint64_t bits_within(std::uintptr_t granule, std::uintptr_t start, std::uintptr_t end) {
    const std::uintptr_t first = granule * skipped_granule_bytes;
    const auto bits_below = [first](std::uintptr_t byte) {
        return (1U << (std::clamp(byte, first, first + skipped_granule_bytes) - first)) - 1;
    };
    return bits_below(end) & ~bits_below(start);
}

/// Calls `visit` with each granule that has skipped bytes in the range, and the bits of those bytes.
template <class Visitor>
[[gnu::always_inline]] inline void visit_skipped(std::uintptr_t start, std::size_t bytes, Visitor visit) {
    const auto* skipped = arena::part_if_started<SkippedBytes>();
    if (skipped == nullptr || bytes == 0) {
        return;
    }
    const std::uintptr_t first = start / skipped_granule_bytes;
    const std::uintptr_t granules = (start + bytes - 1) / skipped_granule_bytes - first + 1;
    std::uint64_t slots = skipped->occupied.load(std::memory_order_relaxed);
    if (granules < SkippedBytes::slot_count) {
        slots &= std::rotl((std::uint64_t{1} << granules) - 1, static_cast<int>(first % SkippedBytes::slot_count));
    }
    for (; slots != 0; slots &= slots - 1) {
        const std::uint64_t entry = skipped->slots[std::countr_zero(slots)].load(std::memory_order_relaxed);
        if (const std::uintptr_t granule = entry >> SkippedBytes::mask_bits; granule - first < granules) {
            visit(granule, entry & bits_within(granule, start, start + bytes));
        }
    }
}

void assign_bit(std::atomic<std::uint64_t>& bits, unsigned index, bool value) {
    const std::uint64_t others = bits.load(std::memory_order_relaxed) & ~(std::uint64_t{1} << index);
    bits.store(others | std::uint64_t{value} << index, std::memory_order_relaxed);
}

bool has_set_bits(std::uintptr_t granule) {
    return (arena::part<SkippedBytes>().with_set_bits.load(std::memory_order_relaxed) >>
                granule % SkippedBytes::slot_count &
            1U) != 0;
}

void change_skipped(std::uintptr_t granule, std::uint64_t added, std::uint64_t removed, bool sets_bits = false) {
    auto& skipped = arena::part<SkippedBytes>();
    const Guard guard(skipped.guard);
    const unsigned index = granule % SkippedBytes::slot_count;
    const std::uint64_t old = skipped.slots[index].load(std::memory_order_relaxed);
    const bool is_new = old >> SkippedBytes::mask_bits != granule;
    const auto bits = static_cast<std::uint8_t>(((is_new ? 0 : old) | added) & ~removed);
    skipped.slots[index].store(bits != 0 ? granule << SkippedBytes::mask_bits | bits : 0, std::memory_order_relaxed);
    assign_bit(skipped.occupied, index, bits != 0);
    if (is_new || sets_bits) {
        assign_bit(skipped.with_set_bits, index, sets_bits);
    }
}

void forget_skipped(std::uintptr_t start, std::size_t bytes) {
    visit_skipped(start, bytes, [](std::uintptr_t granule, std::uint64_t bits) { change_skipped(granule, 0, bits); });
}

/// For a range within one granule.
void add_skipped(std::uintptr_t start, std::uintptr_t end) {
    const std::uintptr_t granule = start / skipped_granule_bytes;
    change_skipped(granule, bits_within(granule, start, end), 0);
}

/// The lowest byte of the range that a store has skipped, and that is still as it was then; or the end of the range.
[[gnu::no_sanitize_thread]] std::uintptr_t first_skipped(std::uintptr_t start, std::size_t bytes) {
    std::uintptr_t first = start + bytes;
    visit_skipped(start, bytes, [&](std::uintptr_t granule, std::uint64_t bits) {
        for (; bits != 0; bits &= bits - 1) {
            const std::uintptr_t byte = granule * skipped_granule_bytes + std::countr_zero(bits);
            const auto part_of = [byte](wchar_t word) {
                return static_cast<std::uint8_t>(word >> (byte % fresh_bytes * 8));
            };
            const std::uint8_t value = *reinterpret_cast<const std::uint8_t*>(byte);
            if (value == part_of(touched_word) || (has_set_bits(granule) && (part_of(fresh_word) & ~value) == 0)) {
                first = std::min(first, byte);
            }
        }
    });
    return first;
}

/// Says whether the byte's word was fresh. A store may be about to fault, which must happen in the module.
bool touch_word(std::uintptr_t byte) {
    auto* word = reinterpret_cast<wchar_t*>(byte - byte % fresh_bytes);
    wchar_t expected = fresh_word;
    return (machine().heap.offset_of(word) < machine().heap.used() ||
            (engine::in_task() && on_stack_of(engine::current(), word))) &&
           is_in_fresh_word(byte) && std::atomic_ref(*word).compare_exchange_strong(expected, touched_word);
}

}  // namespace

void make_fresh(void* address, std::size_t bytes) {
    forget_skipped(reinterpret_cast<std::uintptr_t>(address), bytes);
    std::wmemset(static_cast<wchar_t*>(address), fresh_word, (bytes + fresh_bytes - 1) / fresh_bytes);
}

void detail::note_store(const void* address, std::size_t bytes) {
    const auto start = reinterpret_cast<std::uintptr_t>(address);
    const std::uintptr_t end = start + bytes;
    for (const std::uintptr_t edge : {start, end}) {
        if (edge % fresh_bytes != 0 && touch_word(edge)) {
            add_skipped(edge - edge % fresh_bytes, edge - edge % fresh_bytes + fresh_bytes);
        }
    }
    forget_skipped(start, bytes);
}

bool has_unset_bits(const void* word) {
    const auto start = reinterpret_cast<std::uintptr_t>(word);
    return start % fresh_bytes == 0 && (is_in_fresh_word(start) || (first_skipped(start, 1) == start &&
                                                                    has_set_bits(start / skipped_granule_bytes)));
}

void note_set_bits(const void* word) {
    const auto start = reinterpret_cast<std::uintptr_t>(word);
    const std::uintptr_t granule = start / skipped_granule_bytes;
    change_skipped(granule, bits_within(granule, start, start + fresh_bytes), 0, true);
}

void copy_skipped(const void* to, const void* from, std::size_t bytes) {
    const auto source = reinterpret_cast<std::uintptr_t>(from);
    const std::uintptr_t distance = reinterpret_cast<std::uintptr_t>(to) - source;
    if (distance % fresh_bytes != 0 || std::min(distance, -distance) < bytes) {
        return;
    }
    visit_skipped(source, bytes, [&](std::uintptr_t granule, std::uint64_t bits) {
        for (; bits != 0; bits &= bits - 1) {
            const std::uintptr_t byte = granule * skipped_granule_bytes + std::countr_zero(bits) + distance;
            change_skipped(byte / skipped_granule_bytes, 1U << byte % skipped_granule_bytes, 0, has_set_bits(granule));
        }
    });
}

void expect_initialised(const void* address, std::size_t bytes, std::string_view receiver, const Origin& origin) {
    if (!checks_are_on || bytes == 0 || machine().owner_of(origin.call.site) == Owner::verbsim) {
        return;
    }
    const auto start = reinterpret_cast<std::uintptr_t>(address);
    const std::uintptr_t end = start + bytes;
    std::uintptr_t first = first_skipped(start, bytes);
    const auto* words = reinterpret_cast<const wchar_t*>(start - start % fresh_bytes);
    if (const wchar_t* word = std::wmemchr(words, fresh_word, (start % fresh_bytes + bytes - 1) / fresh_bytes + 1)) {
        first = std::clamp(reinterpret_cast<std::uintptr_t>(word), start, first);
    }
    if (first == end) {
        return;
    }
    std::uintptr_t last = first;
    while (last < end && (is_in_fresh_word(last) || first_skipped(last, 1) == last)) {
        ++last;
    }
    report({.kind = Kind::contract,
            .summary = fmt::format("{}, at offset {} of {}, {} {}.", counted(last - first, "uninitialised byte"),
                                   first - start, bytes, last - first == 1 ? "reaches" : "reach", receiver),
            .origin = origin,
            .evidence = {{"They are handed over", origin}},
            .advice = "They hold whatever the kernel last kept there. Set every field and all padding, or start from "
                      "zeroed memory.",
            .object = reinterpret_cast<const void*>(first)});
}

VERBSIM_EXPORT_AS(__verbsim_fresh_variable, make_fresh);

}  // namespace verbsim::check
