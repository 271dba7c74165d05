// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <cstdint>

namespace verbsim {

/// Where the pinned pages of real processes seem to be. The processor refuses these addresses, so code that follows one
/// traps. They are near enough to the heap for a Linux tree's array of `struct page` to reach them.
inline constexpr std::uintptr_t foreign_base = 0x8400'0000'0000;
inline constexpr unsigned foreign_shift = 41;

inline bool is_foreign(const void* address) {
    return reinterpret_cast<std::uintptr_t>(address) >> foreign_shift == foreign_base >> foreign_shift;
}

}  // namespace verbsim
