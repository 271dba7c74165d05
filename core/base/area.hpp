// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace verbsim {

/// A reserved address range that fills from the bottom. Memory that it hands out holds garbage.
class Area {
public:
    /// The range sits at `preferred_address` if that is free, so that simulated pointers repeat between processes.
    Area(std::uintptr_t preferred_address, std::size_t capacity_bytes);
    Area(const Area&) = delete;
    Area& operator=(const Area&) = delete;
    ~Area();

    /// Null when the area is full. `alignment` is a power of two.
    std::byte* take(std::size_t bytes, std::size_t alignment) {
        const std::size_t start = (used_ + alignment - 1) & ~(alignment - 1);
        if (start > capacity_ || bytes > capacity_ - start) {
            return nullptr;
        }
        __atomic_store_n(&used_, start + bytes, __ATOMIC_RELAXED);
        return base_ + start;
    }

    [[nodiscard]] std::byte* base() const { return base_; }
    /// Another thread may be taking more meanwhile.
    [[nodiscard]] std::size_t used() const { return __atomic_load_n(&used_, __ATOMIC_RELAXED); }
    [[nodiscard]] std::size_t capacity() const { return capacity_; }

    /// At least `capacity()` for an address outside the area.
    [[nodiscard]] std::size_t offset_of(const void* address) const {
        return reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(base_);
    }

    [[nodiscard]] std::span<std::byte> in_use() const { return {base_, used_}; }
    /// Takes back all but the first `bytes`.
    void truncate(std::size_t bytes) { used_ = bytes; }

private:
    std::byte* base_;
    std::size_t capacity_;
    std::size_t used_ = 0;
};

}  // namespace verbsim
