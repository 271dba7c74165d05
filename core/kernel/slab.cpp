// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/kernel/slab.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "core/base/export.hpp"
#include "core/base/finding.hpp"
#include "core/check/gaps.hpp"
#include "core/check/lockdep.hpp"
#include "core/check/memory.hpp"
#include "core/check/memory/heap.hpp"
#include "core/check/memory/leaks.hpp"
#include "core/check/report.hpp"
#include "core/engine/engine.hpp"
#include "core/kernel/faults.hpp"
#include "core/kernel/memory/page.hpp"
#include "core/kernel/memory/user_mapping.hpp"
#include "core/kernel/reclaim.hpp"

struct kmem_cache {
    std::size_t object_bytes;
    void (*construct)(void* object);
};

namespace verbsim::kernel {
namespace {

using check::Access;

constexpr std::size_t largest_kmalloc_bytes = std::size_t{4} << 20;
constexpr std::uintptr_t zero_size_pointer = 16;

/// Their addresses name the families of allocators; a cache is a allocator of its own.
constexpr char kmalloc_family = 'k';
constexpr char vmalloc_family = 'v';
constexpr char kvmalloc_family = 'e';

bool is_zero_or_null(const void* memory) {
    return reinterpret_cast<std::uintptr_t>(memory) <= zero_size_pointer;
}

std::size_t product(std::size_t count, std::size_t size) {
    std::size_t bytes = 0;
    return __builtin_mul_overflow(count, size, &bytes) ? SIZE_MAX : bytes;
}

struct FailedAllocations {
    std::atomic<int> count = 0;
};

/// Whether Linux would return null when memory runs out, rather than kill a process. Not all of verbsim's own
/// callers test for that, and a loop that goes on regardless has to end somewhere.
bool gives_up(std::size_t bytes, gfp_t flags, Call call) {
    constexpr std::size_t costly_bytes = 8 * page_size;
    constexpr int most_failures = 100'000;
    return (flags & __GFP_NOFAIL) == 0 && machine().image_of(call.site) >= 0 &&
           (bytes > costly_bytes || (flags & (__GFP_NORETRY | __GFP_RETRY_MAYFAIL)) != 0 ||
            (flags & __GFP_DIRECT_RECLAIM) == 0) &&
           ++arena::part<FailedAllocations>().count < most_failures;
}

void* allocate_from(const void* allocator, std::size_t bytes, gfp_t flags, Call call) {
    might_allocate(flags, call);
    engine::current().progressed = true;
    if (bytes == 0) {
        return reinterpret_cast<void*>(zero_size_pointer);
    }
    void* memory = check::allocate_block(bytes, allocator, call);
    if (memory == nullptr && bytes <= largest_kmalloc_bytes && !gives_up(bytes, flags, call)) {
        check::end_at_limit(fmt::format(
            "{} calls {}() when verbsim's limit of {} MiB of memory is all in use. That may be a leak or a loop that "
            "never ends; else test with less memory.",
            engine::current().name.data(), call.function, check::heap_limit_bytes >> 20U));
    }
    return memory != nullptr && (flags & __GFP_ZERO) != 0 ? std::memset(memory, 0, bytes) : memory;
}

void* allocate_for_caller(std::size_t bytes, gfp_t flags, Call call) {
    return bytes != 0 && module_call_fails(flags, call) ? nullptr : allocate(bytes, flags, call);
}

void* allocate_pages(std::size_t bytes, gfp_t flags, Call call) {
    if (bytes == 0 || bytes > check::heap_limit_bytes || module_call_fails(flags, call)) {
        return nullptr;
    }
    return allocate_from(&vmalloc_family, (bytes + page_size - 1) & ~(page_size - 1), flags, call);
}

/// `accepts` says whether this way of freeing suits a block's allocator.
template <class Predicate>
void release_to(const void* memory, Predicate accepts, Call call) {
    if (is_zero_or_null(memory)) {
        return;
    }
    engine::switch_point(engine::Action::sweep, memory, call);
    const auto block = check::find_block(memory);
    if (block && block->start == memory && !block->freed && !accepts(*block)) {
        const Origin origin = engine::origin_of(call);
        check::report({.kind = Kind::warning,
                       .summary = fmt::format("{}() cannot free memory that came from {}().", call.function,
                                              block->allocated_at.call.function),
                       .origin = origin,
                       .evidence = {{"It happens here", origin}},
                       .object = memory});
    }
    if (block && block->start == memory && block->bytes >= page_size) {
        withdraw_from_users(memory, block->bytes);
    }
    check::free_block(memory, call);
}

void* duplicate(const void* source, std::size_t bytes, gfp_t flags, Call call) {
    void* copy = allocate_for_caller(bytes, flags, call);
    if (!is_zero_or_null(copy)) {
        check::module_access(source, bytes, Access::read, call);
        std::memcpy(copy, source, bytes);
    }
    return copy;
}

}  // namespace

void* allocate(std::size_t bytes, gfp_t flags, Call call) {
    if (bytes <= largest_kmalloc_bytes) {
        return allocate_from(&kmalloc_family, bytes, flags, call);
    }
    if ((flags & __GFP_NOWARN) == 0 && bytes != SIZE_MAX) {
        check::report(Kind::warning,
                      fmt::format("{}() is asked for {} bytes, and can give at most {}.", call.function, bytes,
                                  largest_kmalloc_bytes),
                      call);
    }
    return nullptr;
}

bool allocation_fails(gfp_t flags, Call call) {
    return (flags & __GFP_NOFAIL) == 0 && faults::strikes(faults::Type::allocation, call);
}

bool module_call_fails(gfp_t flags, Call call) {
    return faults::plan != nullptr && machine().image_of(call.site) >= 0 && allocation_fails(flags, call);
}

void* try_allocate(std::size_t bytes, gfp_t flags, Call call) {
    return bytes != 0 && allocation_fails(flags, call) ? nullptr : allocate(bytes, flags, call);
}

void release(const void* memory, Call call) {
    // kvmalloc only falls back to vmalloc above a page.
    const auto from_slab = [](const check::Block& block) {
        return block.allocator != &vmalloc_family && (block.allocator != &kvmalloc_family || block.bytes <= page_size);
    };
    release_to(memory, from_slab, call);
}

void* allocate_any(std::size_t bytes, gfp_t flags, Call call) {
    return allocate_from(&kvmalloc_family, bytes, flags, call);
}

bool is_from_vmalloc(const void* address) {
    const auto block = check::find_block(address);
    return block && block->allocator == &vmalloc_family;
}

void release_any(const void* memory, Call call) {
    release_to(
        memory, [](const check::Block& /*block*/) { return true; }, call);
}

extern "C" {

void* kmalloc(size_t size, gfp_t flags) {
    return allocate_for_caller(size, flags, caller());
}

void* kzalloc(size_t size, gfp_t flags) {
    return allocate_for_caller(size, flags | __GFP_ZERO, caller());
}

void* kmalloc_array(size_t count, size_t size, gfp_t flags) {
    return allocate_for_caller(product(count, size), flags, caller());
}

void* kcalloc(size_t count, size_t size, gfp_t flags) {
    return allocate_for_caller(product(count, size), flags | __GFP_ZERO, caller());
}

void* krealloc(const void* memory, size_t size, gfp_t flags) {
    const Call call = caller();
    void* moved = allocate_for_caller(size, flags, call);
    if (moved != nullptr && !is_zero_or_null(memory)) {
        // It always moves, which a caller has to allow for anyway, so that a stale pointer shows.
        if (const auto block = check::find_block(memory); block && block->start == memory && size != 0) {
            std::memcpy(moved, memory, std::min(size, block->bytes));
        }
        release(memory, call);
    }
    return moved;
}

void* kmemdup(const void* source, size_t size, gfp_t flags) {
    return duplicate(source, size, flags, caller());
}

char* kstrdup(const char* source, gfp_t flags) {
    return source == nullptr ? nullptr
                             : static_cast<char*>(duplicate(source, std::strlen(source) + 1, flags, caller()));
}

size_t ksize(const void* memory) {
    if (is_zero_or_null(memory) || !check::use(memory, 1, Access::read, caller())) {
        return 0;
    }
    const auto block = check::find_block(memory);
    return block ? block->bytes : 0;
}

void kfree(const void* memory) {
    release(memory, caller());
}

void kfree_sensitive(const void* memory) {
    if (const auto block = check::find_block(memory); block && block->start == memory && !block->freed) {
        std::memset(block->start, 0, block->bytes);
    }
    release(memory, caller());
}

void* kvmalloc(size_t size, gfp_t flags) {
    const Call call = caller();
    if (size != 0 && module_call_fails(flags, call)) {
        return nullptr;
    }
    return (flags & __GFP_DIRECT_RECLAIM) != 0 ? allocate_from(&kvmalloc_family, size, flags, call)
                                               : allocate(size, flags, call);
}

void kvfree(const void* memory) {
    release_any(memory, caller());
}

void* vmalloc(unsigned long size) {
    return allocate_pages(size, GFP_KERNEL, caller());
}

void* vzalloc(unsigned long size) {
    return allocate_pages(size, GFP_KERNEL | __GFP_ZERO, caller());
}

void* vmalloc_user(unsigned long size) {
    const Call call = caller();
    void* memory = allocate_pages(size, GFP_KERNEL | __GFP_ZERO, call);
    if (memory != nullptr && !offer_to_users(memory, (size + page_size - 1) & ~(page_size - 1))) {
        release_any(memory, call);
        return nullptr;
    }
    return memory;
}

void vfree(const void* memory) {
    const Call call = caller();
    if (!engine::current().in_interrupt()) {
        check::might_sleep(call);
    }
    release_to(
        memory, [](const check::Block& block) { return block.allocator == &vmalloc_family; }, call);
}

kmem_cache* kmem_cache_create(const char* /*name*/, unsigned size, unsigned align, unsigned /*flags*/,
                              void (*construct)(void*)) {
    void* memory = allocate_for_caller(sizeof(kmem_cache), GFP_KERNEL, caller());
    return memory != nullptr ? new (memory) kmem_cache{std::max(size, align), construct} : nullptr;
}

void kmem_cache_destroy(kmem_cache* cache) {
    const Call call = caller();
    if (cache != nullptr) {
        check::might_sleep(call);
        check::expect_family_empty(cache, call);
        release(cache, call);
    }
}

void* kmem_cache_alloc(kmem_cache* cache, gfp_t flags) {
    const Call call = caller();
    check::use(cache, call);
    if (module_call_fails(flags, call)) {
        return nullptr;
    }
    void* object = allocate_from(cache, cache->object_bytes, flags, call);
    if (object != nullptr && cache->construct != nullptr) {
        cache->construct(object);
    }
    return object;
}

void kmem_cache_free(kmem_cache* cache, void* object) {
    const Call call = caller();
    check::use(cache, call);
    release_to(
        object, [cache](const check::Block& block) { return block.allocator == cache; }, call);
}

void verbsim_name_cache_entries(const kmem_cache* cache, const char* noun) {
    check::name_entries(cache, noun);
}

}  // extern "C"

VERBSIM_EXPORT(kmalloc);
VERBSIM_EXPORT(kzalloc);
VERBSIM_EXPORT(kmalloc_array);
VERBSIM_EXPORT(kcalloc);
VERBSIM_EXPORT(krealloc);
VERBSIM_EXPORT(kmemdup);
VERBSIM_EXPORT(kstrdup);
VERBSIM_EXPORT(ksize);
VERBSIM_EXPORT(kfree);
VERBSIM_EXPORT(kfree_sensitive);
VERBSIM_EXPORT(kvmalloc);
VERBSIM_EXPORT(kvfree);
VERBSIM_EXPORT(vmalloc);
VERBSIM_EXPORT(vzalloc);
VERBSIM_EXPORT(vmalloc_user);
VERBSIM_EXPORT(vfree);
VERBSIM_EXPORT_AS(is_vmalloc_addr, is_from_vmalloc);
VERBSIM_EXPORT(kmem_cache_create);
VERBSIM_EXPORT(kmem_cache_destroy);
VERBSIM_EXPORT(kmem_cache_alloc);
VERBSIM_EXPORT(kmem_cache_free);
VERBSIM_EXPORT(verbsim_name_cache_entries);

}  // namespace verbsim::kernel
