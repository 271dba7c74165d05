// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/base/arena.hpp"

#include <bit>
#include <cstdlib>

#include "core/base/guard.hpp"

namespace verbsim::arena {
namespace {

constexpr std::size_t granule_bytes = 16;
constexpr std::size_t small_classes = 16;
constexpr std::size_t largest_small_bytes = granule_bytes * small_classes;

struct SizeClass {
    std::size_t index;
    std::size_t bytes;
};

/// Small sizes go up in granules, the rest in powers of two.
SizeClass size_class(std::size_t bytes) {
    if (bytes <= largest_small_bytes) {
        const std::size_t index = bytes == 0 ? 0 : (bytes - 1) / granule_bytes;
        return {index, (index + 1) * granule_bytes};
    }
    const std::size_t width = std::bit_width(bytes - 1);
    return {small_classes + width - std::bit_width(largest_small_bytes), std::size_t{1} << width};
}

/// Null if the arena is full.
[[gnu::always_inline]] inline void* take(SizeClass size) {
    void*& list = detail::root().free_lists[size.index];
    return list != nullptr ? std::exchange(list, *static_cast<void**>(list))
                           : machine().arena.take(size.bytes, granule_bytes);
}

[[gnu::noinline]] void* take_under_guard(SizeClass size) {
    const Guard guard(detail::root().guard);
    return take(size);
}

}  // namespace

void* allocate(std::size_t bytes) {
    if (bytes <= machine().arena.capacity()) {
        if (void* memory = threads_are_real ? take_under_guard(size_class(bytes)) : take(size_class(bytes))) {
            return memory;
        }
    }
    machine().sink.on_arena_full();
    std::abort();
}

void release(void* memory, std::size_t bytes) {
    detail::Root& root = detail::root();
    const Guard guard(root.guard);
    void*& list = root.free_lists[size_class(bytes).index];
    *static_cast<void**>(memory) = list;
    list = memory;
}

std::size_t detail::next_part_index() {
    // Counts only while the program's statics are initialised.
    static std::size_t count = 0;
    if (count == most_parts) {
        std::abort();
    }
    return count++;
}

}  // namespace verbsim::arena
