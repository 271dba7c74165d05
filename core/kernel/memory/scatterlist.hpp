// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <span>

#include "core/abi/scatterlist.h"
#include "core/kernel/memory/page.hpp"

namespace verbsim::kernel {

inline page* page_in(const scatterlist& entry) {
    return reinterpret_cast<page*>(entry.page_link & ~std::uintptr_t{SG_PAGE_LINK_MASK});
}

inline std::byte* bytes_in(const scatterlist& entry) {
    return bytes_of(page_in(entry)) + entry.offset;
}

/// `sg_next` on behalf of a caller.
scatterlist* next_entry(scatterlist* entry, Call call);

/// `sg_alloc_table_from_pages_segment`: neighbouring pages share an entry, up to `most_entry_bytes`.
int make_table(sg_table& table, std::span<page* const> pages, unsigned offset, std::size_t bytes,
               std::size_t most_entry_bytes, gfp_t flags, Call call);

}  // namespace verbsim::kernel
