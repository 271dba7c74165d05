// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/base/arena.hpp"

#include <cstdlib>

#include "core/base/guard.hpp"

namespace verbsim::arena {
namespace {

using detail::SizeClass;

[[noreturn, gnu::cold]] void fail() {
    machine().sink.on_arena_full();
    std::abort();
}

/// Null if the arena is full.
[[gnu::always_inline]] inline void* take(SizeClass size) {
    void*& list = detail::root().free_lists[size.index];
    return list != nullptr ? std::exchange(list, *static_cast<void**>(list))
                           : machine().arena.take(size.bytes, detail::granule_bytes);
}

[[gnu::noinline]] void* take_under_guard(SizeClass size) {
    const Guard guard(detail::root().guard);
    return take(size);
}

}  // namespace

void* detail::allocate(SizeClass size) {
    void* memory = threads_are_real ? take_under_guard(size) : take(size);
    if (memory == nullptr) {
        fail();
    }
    return memory;
}

void detail::release(void* memory, std::size_t class_index) {
    const Guard guard(root().guard);
    void*& list = root().free_lists[class_index];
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
