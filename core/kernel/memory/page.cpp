// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/kernel/memory/page.hpp"

#include <fmt/core.h>

#include "core/base/arena_containers.hpp"
#include "core/base/export.hpp"
#include "core/base/guard.hpp"
#include "core/check/memory.hpp"
#include "core/check/report.hpp"
#include "core/kernel/memory/foreign.hpp"
#include "core/kernel/slab.hpp"

namespace verbsim::kernel {
namespace {

struct Run {
    unsigned order = 0;
    int references = 0;
    /// False for a page of kmalloc or vmalloc memory, which is here only while someone holds it.
    bool allocated = false;
};

struct Pages {
    using Runs = arena::Map<std::byte*, Run>;

    Runs::iterator containing(std::byte* bytes) {
        auto run = runs.upper_bound(bytes);
        if (run == runs.begin()) {
            return runs.end();
        }
        --run;
        return bytes < run->first + (page_size << run->second.order) ? run : runs.end();
    }

    unsigned guard = 0;
    Runs runs;
};

void free_run(std::byte* bytes, unsigned order, Call call) {
    auto& pages = arena::part<Pages>();
    Guard guard(pages.guard);
    const auto run = pages.runs.find(bytes);
    const unsigned own_order = run != pages.runs.end() ? run->second.order : order;
    guard.unlock();
    if (own_order != order) {
        check::report(Kind::warning,
                      fmt::format("{}() is given order {} for pages that were allocated with order {}.", call.function,
                                  order, own_order),
                      call);
    }
    release_page(page_of(bytes), call);
    guard.lock();
}

}  // namespace

page* allocate_pages(gfp_t flags, unsigned order, Call call) {
    constexpr unsigned absurd_order = 40;
    if (module_call_fails(flags, call)) {
        return nullptr;
    }
    auto* bytes = static_cast<std::byte*>(allocate(page_size << std::min(order, absurd_order), flags, call));
    if (bytes == nullptr) {
        return nullptr;
    }
    auto& pages = arena::part<Pages>();
    const Guard guard(pages.guard);
    pages.runs.insert_or_assign(bytes, Run{order, 1, true});
    return page_of(bytes);
}

void hold_page(page* frame) {
    if (is_foreign(bytes_of(frame))) {
        change_foreign_references(frame, 1);
        return;
    }
    auto& pages = arena::part<Pages>();
    const Guard guard(pages.guard);
    const auto run = pages.containing(bytes_of(frame));
    ++(run != pages.runs.end() ? run->second : pages.runs[bytes_of(frame)]).references;
}

void release_page(page* frame, Call call) {
    auto& pages = arena::part<Pages>();
    std::byte* to_free = nullptr;
    bool known = false;
    if (is_foreign(bytes_of(frame))) {
        known = change_foreign_references(frame, -1);
    } else {
        const Guard guard(pages.guard);
        const auto run = pages.containing(bytes_of(frame));
        known = run != pages.runs.end();
        if (known && --run->second.references == 0) {
            to_free = run->second.allocated ? run->first : nullptr;
            pages.runs.erase(run);
        }
    }
    if (!known && check::is_gone(bytes_of(frame))) {
        to_free = bytes_of(frame);
    } else if (!known) {
        check::report(Kind::refcount, fmt::format("{}() drops a reference to a page that has none.", call.function),
                      call);
    }
    release(to_free, call);
}

extern "C" {

page* pfn_to_page(unsigned long pfn) {
    return page_of(reinterpret_cast<const void*>(pfn << page_shift));
}

unsigned long page_to_pfn(const page* frame) {
    return reinterpret_cast<std::uintptr_t>(bytes_of(frame)) >> page_shift;
}

page* verbsim_virt_to_page(const void* address) {
    return page_of(address);
}

page* vmalloc_to_page(const void* address) {
    check::use(address, 1, check::Access::read, caller());
    return page_of(address);
}

void* page_address(const page* frame) {
    return bytes_of(frame);
}

void* kmap_local_page(page* frame) {
    return is_foreign(bytes_of(frame)) ? map_foreign_page(frame, caller()) : bytes_of(frame);
}

void kunmap_local(const void* address) {
    unmap_foreign_page(address);
}

page* alloc_pages(gfp_t flags, unsigned order) {
    return allocate_pages(flags, order, caller());
}

void __free_pages(page* frame, unsigned order) {
    free_run(bytes_of(frame), order, caller());
}

unsigned long __get_free_pages(gfp_t flags, unsigned order) {
    const page* frame = allocate_pages(flags, order, caller());
    return frame != nullptr ? reinterpret_cast<std::uintptr_t>(bytes_of(frame)) : 0;
}

void free_pages(unsigned long address, unsigned order) {
    if (address != 0) {
        free_run(reinterpret_cast<std::byte*>(address), order, caller());
    }
}

void get_page(page* frame) {
    hold_page(frame);
}

void put_page(page* frame) {
    release_page(frame, caller());
}

}  // extern "C"

VERBSIM_EXPORT(pfn_to_page);
VERBSIM_EXPORT(page_to_pfn);
VERBSIM_EXPORT(verbsim_virt_to_page);
VERBSIM_EXPORT(vmalloc_to_page);
VERBSIM_EXPORT(page_address);
VERBSIM_EXPORT(kmap_local_page);
VERBSIM_EXPORT(kunmap_local);
VERBSIM_EXPORT(alloc_pages);
VERBSIM_EXPORT(__free_pages);
VERBSIM_EXPORT(__get_free_pages);
VERBSIM_EXPORT(free_pages);
VERBSIM_EXPORT(get_page);
VERBSIM_EXPORT(put_page);

}  // namespace verbsim::kernel
