// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/kernel/memory/scatterlist.hpp"

#include <algorithm>
#include <climits>
#include <cstring>
#include <utility>

#include "core/base/export.hpp"
#include "core/check/memory.hpp"
#include "core/kernel/errno.hpp"
#include "core/kernel/memory/foreign.hpp"
#include "core/kernel/slab.hpp"

namespace verbsim::kernel {
namespace {

using check::Access;

void initialise(scatterlist* list, unsigned count, Call call) {
    if (count != 0 && check::module_access(list, count * sizeof(*list), Access::write, call)) {
        std::fill_n(list, count, scatterlist{});
        list[count - 1].page_link = SG_END;
    }
}

void point_at(scatterlist* entry, const page* frame, std::size_t length, std::size_t offset, Call call) {
    check::module_access(entry, Access::write, call);
    entry->page_link = (entry->page_link & SG_PAGE_LINK_MASK) | reinterpret_cast<std::uintptr_t>(frame);
    entry->offset = static_cast<unsigned>(offset);
    entry->length = static_cast<unsigned>(length);
}

/// Linux chains page-sized pieces; one array behaves the same for code that uses `sg_next`.
int allocate_table(sg_table& table, unsigned count, gfp_t flags, Call call) {
    table = {};
    if (count == 0) {
        return -EINVAL;
    }
    if (module_call_fails(flags, call)) {
        return -ENOMEM;
    }
    table.sgl = static_cast<scatterlist*>(allocate_any(count * sizeof(scatterlist), flags, call));
    if (table.sgl == nullptr) {
        return -ENOMEM;
    }
    initialise(table.sgl, count, call);
    table.nents = count;
    table.orig_nents = count;
    return 0;
}

bool next_page(sg_page_iter& iterator, unsigned scatterlist::*length, Call call) {
    if (iterator.__nents == 0 || iterator.sg == nullptr) {
        return false;
    }
    iterator.sg_pgoffset += static_cast<unsigned>(std::exchange(iterator.__pg_advance, 1));
    for (;;) {
        const auto pages = static_cast<unsigned>(
            (std::size_t{iterator.sg->offset} + iterator.sg->*length + page_size - 1) >> page_shift);
        if (iterator.sg_pgoffset < pages) {
            return true;
        }
        iterator.sg_pgoffset -= pages;
        iterator.sg = next_entry(iterator.sg, call);
        if (--iterator.__nents == 0 || iterator.sg == nullptr) {
            return false;
        }
    }
}

}  // namespace

scatterlist* next_entry(scatterlist* entry, Call call) {
    if (!check::use(entry, sizeof(*entry), Access::read, call) || (entry->page_link & SG_END) != 0) {
        return nullptr;
    }
    // A list that was never initialised has no end mark, and a loop over it still asks for the entry after its last.
    ++entry;
    const bool chained = !check::is_gone(entry) && (entry->page_link & SG_CHAIN) != 0;
    return chained ? reinterpret_cast<scatterlist*>(page_in(*entry)) : entry;
}

int make_table(sg_table& table, std::span<page* const> pages, unsigned offset, std::size_t bytes,
               std::size_t most_entry_bytes, gfp_t flags, Call call) {
    const std::size_t most_pages = most_entry_bytes >> page_shift;
    if (most_pages == 0) {
        return -EINVAL;
    }
    const auto end_of_run = [&](std::size_t first) {
        std::size_t end = first + 1;
        while (end < pages.size() && end - first < most_pages &&
               bytes_of(pages[end]) == bytes_of(pages[end - 1]) + page_size) {
            ++end;
        }
        return end;
    };
    unsigned count = 0;
    for (std::size_t first = 0; first < pages.size(); first = end_of_run(first)) {
        ++count;
    }
    if (const int error = allocate_table(table, count, flags, call); error != 0) {
        return error;
    }
    scatterlist* entry = table.sgl;
    for (std::size_t first = 0; first < pages.size(); first = end_of_run(first)) {
        const std::size_t length = std::min(bytes, (end_of_run(first) - first) * page_size - offset);
        point_at(entry++, pages[first], length, std::exchange(offset, 0), call);
        bytes -= length;
    }
    return 0;
}

extern "C" {

void sg_init_table(scatterlist* list, unsigned count) {
    initialise(list, count, caller());
}

void sg_init_one(scatterlist* entry, const void* buffer, unsigned length) {
    const Call call = caller();
    initialise(entry, 1, call);
    point_at(entry, page_of(buffer), length, offset_in_page(buffer), call);
}

void sg_set_page(scatterlist* entry, page* frame, unsigned length, unsigned offset) {
    point_at(entry, frame, length, offset, caller());
}

void sg_set_buf(scatterlist* entry, const void* buffer, unsigned length) {
    point_at(entry, page_of(buffer), length, offset_in_page(buffer), caller());
}

page* sg_page(scatterlist* entry) {
    check::use(entry, sizeof(*entry), Access::read, caller());
    return page_in(*entry);
}

void* sg_virt(scatterlist* entry) {
    check::use(entry, sizeof(*entry), Access::read, caller());
    return bytes_in(*entry);
}

scatterlist* sg_next(scatterlist* entry) {
    return next_entry(entry, caller());
}

scatterlist* sg_last(scatterlist* list, unsigned count) {
    const Call call = caller();
    for (; count > 1; --count) {
        list = next_entry(list, call);
    }
    return count != 0 ? list : nullptr;
}

int sg_nents(scatterlist* list) {
    const Call call = caller();
    int count = 0;
    for (; list != nullptr; list = next_entry(list, call)) {
        ++count;
    }
    return count;
}

int sg_nents_for_len(scatterlist* list, u64 length) {
    const Call call = caller();
    int count = 0;
    for (; length != 0 && list != nullptr; list = next_entry(list, call)) {
        ++count;
        length -= std::min<u64>(length, list->length);
    }
    return length == 0 ? count : -EINVAL;
}

int sg_alloc_table(sg_table* table, unsigned count, gfp_t flags) {
    return allocate_table(*table, count, flags, caller());
}

int sg_alloc_table_from_pages(sg_table* table, page** pages, unsigned count, unsigned offset, unsigned long size,
                              gfp_t flags) {
    const Call call = caller();
    check::use(pages, count * sizeof(void*), Access::read, call);
    return make_table(*table, {pages, count}, offset, size, UINT_MAX, flags, call);
}

void sg_free_table(sg_table* table) {
    release_any(std::exchange(table->sgl, nullptr), caller());
}

size_t sg_copy_buffer(scatterlist* list, unsigned count, void* buffer, size_t length, long skip, bool to_buffer) {
    const Call call = caller();
    auto ahead = static_cast<std::size_t>(skip);
    std::size_t done = 0;
    for (; count != 0 && list != nullptr && done < length; --count, list = next_entry(list, call)) {
        const std::size_t start = std::min<std::size_t>(ahead, list->length);
        const std::size_t bytes = std::min(list->length - start, length - done);
        ahead -= start;
        std::byte* from = bytes_in(*list) + start;
        std::byte* to = static_cast<std::byte*>(buffer) + done;
        if (!to_buffer) {
            std::swap(from, to);
        }
        if (is_foreign(bytes_in(*list))) {
            move_physical(to, from, bytes, call);
        } else {
            check::module_access(from, bytes, Access::read, call);
            check::module_access(to, bytes, Access::write, call);
            std::memmove(to, from, bytes);
        }
        done += bytes;
    }
    return done;
}

void __sg_page_iter_start(sg_page_iter* iterator, scatterlist* list, unsigned count, unsigned long first_page) {
    *iterator = {list, static_cast<unsigned>(first_page), count, 0};
}

bool __sg_page_iter_next(sg_page_iter* iterator) {
    return next_page(*iterator, &scatterlist::length, caller());
}

bool __sg_page_iter_dma_next(sg_dma_page_iter* iterator) {
    return next_page(iterator->base, &scatterlist::dma_length, caller());
}

}  // extern "C"

VERBSIM_EXPORT(sg_init_table);
VERBSIM_EXPORT(sg_init_one);
VERBSIM_EXPORT(sg_set_page);
VERBSIM_EXPORT(sg_set_buf);
VERBSIM_EXPORT(sg_page);
VERBSIM_EXPORT(sg_virt);
VERBSIM_EXPORT(sg_next);
VERBSIM_EXPORT(sg_last);
VERBSIM_EXPORT(sg_nents);
VERBSIM_EXPORT(sg_nents_for_len);
VERBSIM_EXPORT(sg_alloc_table);
VERBSIM_EXPORT(sg_alloc_table_from_pages);
VERBSIM_EXPORT(sg_free_table);
VERBSIM_EXPORT(sg_copy_buffer);
VERBSIM_EXPORT(__sg_page_iter_start);
VERBSIM_EXPORT(__sg_page_iter_next);
VERBSIM_EXPORT(__sg_page_iter_dma_next);

}  // namespace verbsim::kernel
