// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstddef>
#include <new>
#include <utility>
#include <vector>

#include "core/base/machine.hpp"

/// Memory for verbsim's own simulated state. It vanishes at a reset and no destructor runs then, so what lives here
/// may own other arena memory and nothing else. Objects that a module can free or overrun come from kmalloc instead.
namespace verbsim::arena {

namespace detail {

inline constexpr std::size_t most_parts = 128;
inline constexpr std::size_t granule_bytes = 16;
inline constexpr std::size_t small_classes = 16;

/// The first bytes of the arena.
struct Root {
    unsigned guard;
    std::array<void*, 64> free_lists;
    std::array<void*, most_parts> parts;
};

inline Root& root() {
    return *reinterpret_cast<Root*>(machine().arena.base());
}

struct SizeClass {
    std::size_t index;
    std::size_t bytes;
};

/// Small sizes go up in granules, the rest in powers of two.
constexpr SizeClass size_class(std::size_t bytes) {
    constexpr std::size_t largest_small_bytes = granule_bytes * small_classes;
    if (bytes <= largest_small_bytes) {
        const std::size_t index = bytes == 0 ? 0 : (bytes - 1) / granule_bytes;
        return {index, (index + 1) * granule_bytes};
    }
    const std::size_t width = std::bit_width(std::min(bytes, std::size_t{1} << 40U) - 1);
    return {small_classes + width - std::bit_width(largest_small_bytes), std::size_t{1} << width};
}

void* allocate(SizeClass size);
void release(void* memory, std::size_t class_index);

}  // namespace detail

/// Aligned to 16 bytes. Never fails: a full arena ends the run.
inline void* allocate(std::size_t bytes) {
    return detail::allocate(detail::size_class(bytes));
}

inline void release(void* memory, std::size_t bytes) {
    detail::release(memory, detail::size_class(bytes).index);
}

template <class T, class... Arguments>
T* create(Arguments&&... arguments) {
    static_assert(alignof(T) <= 16);
    return new (allocate(sizeof(T))) T{std::forward<Arguments>(arguments)...};
}

template <class T>
void destroy(T* object) {
    object->~T();
    release(object, sizeof(T));
}

template <class T>
struct Allocator {
    using value_type = T;

    Allocator() = default;
    template <class U>
    Allocator(const Allocator<U>& /*other*/) {}  // NOLINT(google-explicit-constructor): containers convert.

    // NOLINTBEGIN(bugprone-sizeof-expression): T may be a pointer.
    T* allocate(std::size_t count) { return static_cast<T*>(arena::allocate(count * sizeof(T))); }
    void deallocate(T* memory, std::size_t count) { release(memory, count * sizeof(T)); }
    // NOLINTEND(bugprone-sizeof-expression)
    friend bool operator==(const Allocator& /*left*/, const Allocator& /*right*/) { return true; }
};

/// Strings and maps are in arena_containers.hpp.
template <class T>
using Vector = std::vector<T, Allocator<T>>;

namespace detail {

std::size_t next_part_index();

template <class T>
inline const std::size_t part_index = next_part_index();

template <class T>
[[gnu::noinline]] T& start_part(void*& slot) {
    T* fresh = create<T>();
    void* winner = nullptr;
    if (std::atomic_ref(slot).compare_exchange_strong(winner, fresh)) {
        return *fresh;
    }
    destroy(fresh);
    return *static_cast<T*>(winner);
}

}  // namespace detail

/// The machine's one T, or null if nothing has used it yet.
template <class T>
T* part_if_started() {
    return static_cast<T*>(
        std::atomic_ref(detail::root().parts[detail::part_index<T>]).load(std::memory_order_acquire));
}

/// The machine's one T, made on first use: where a subsystem keeps what the kernel keeps in globals.
/// T's constructor only initialises T; it reaches no switch point.
template <class T>
T& part() {
    T* existing = part_if_started<T>();
    return existing != nullptr ? *existing : detail::start_part<T>(detail::root().parts[detail::part_index<T>]);
}

}  // namespace verbsim::arena
