// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/abi/page.h"
#include "core/base/call.hpp"

namespace verbsim::kernel {

inline constexpr unsigned page_shift = 12;
inline constexpr std::size_t page_size = std::size_t{1} << page_shift;
/// Where the array of `struct page` would be. No process can map it.
inline constexpr std::uintptr_t page_array = 0xffff'ea00'0000'0000;

inline std::size_t offset_in_page(const void* address) {
    return reinterpret_cast<std::uintptr_t>(address) % page_size;
}

inline page* page_of(const void* address) {
    return reinterpret_cast<page*>(page_array +
                                   (reinterpret_cast<std::uintptr_t>(address) >> page_shift) * sizeof(page));
}

inline std::byte* bytes_of(const page* frame) {
    return reinterpret_cast<std::byte*>((reinterpret_cast<std::uintptr_t>(frame) - page_array) / sizeof(page)
                                        << page_shift);
}

/// `alloc_pages`, `get_page` and `put_page` on behalf of a caller. Only the last can be a switch point.
page* allocate_pages(gfp_t flags, unsigned order, Call call);
void hold_page(page* frame);
void release_page(page* frame, Call call);

}  // namespace verbsim::kernel
