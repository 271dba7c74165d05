// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/check/memory/heap.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <cwchar>

#include "core/base/finding.hpp"
#include "core/base/guard.hpp"
#include "core/base/text.hpp"
#include "core/check/lockdep.hpp"
#include "core/check/memory.hpp"
#include "core/check/memory/active.hpp"
#include "core/check/memory/describe.hpp"
#include "core/check/memory/races.hpp"
#include "core/check/memory/shadow.hpp"
#include "core/check/memory/uninitialised.hpp"
#include "core/check/report.hpp"
#include "core/engine/engine.hpp"

namespace verbsim::check {
namespace {

constexpr std::size_t granule_bytes = shadow_granule_bytes;
constexpr std::size_t page_bytes = 4096;
/// Linux aligns a run of pages to its size, and a memory region with large pages relies on that.
constexpr std::size_t largest_order_bytes = page_bytes << 10U;
constexpr std::size_t overhead_bytes = 256;
/// Memory that comes round again this soon is still in the caches.
constexpr std::size_t unchecked_quarantine_bytes = std::size_t{256} << 10;

struct Heap {
    struct FreeList {
        std::uint32_t first = 0;
        std::uint32_t last = 0;
    };

    Heap() {
        constexpr std::size_t usual_blocks = 16;
        blocks.reserve(usual_blocks);
    }

    unsigned guard = 0;
    /// By address.
    arena::Vector<Block> blocks;
    std::array<FreeList, 32> free_by_size;
    std::size_t live_bytes = 0;
    std::size_t latest_found = 0;
    /// How many of the blocks, and of the area's bytes, are from before the snapshot. They are never reused.
    std::size_t boot_blocks = 0;
    std::size_t boot_bytes = 0;
    /// Where those of them that have been freed since were allocated.
    arena::Vector<Site> freed_boot_sites;
};

std::uint8_t* shadow_of(const void* address) {
    return reinterpret_cast<std::uint8_t*>(machine().shadow.base()) + machine().heap.offset_of(address) / granule_bytes;
}

/// The shadow of a block that is not in use is all zeroes.
void set_usable(const Block& block, std::size_t bytes) {
    std::uint8_t* shadow = shadow_of(block.start);
    std::memset(shadow, granule_bytes, bytes / granule_bytes);
    if (bytes % granule_bytes != 0) {
        shadow[bytes / granule_bytes] = bytes % granule_bytes;
    }
}

Heap::FreeList& free_list(Heap& heap, std::size_t capacity) {
    return heap.free_by_size[static_cast<std::size_t>(std::countr_zero(capacity))];
}

Block* obtain_block(Heap& heap, std::size_t capacity) {
    Area& area = machine().heap;
    const bool reuses =
        area.used() - heap.boot_bytes >= (checks_are_on ? quarantine_bytes : unchecked_quarantine_bytes);
    if (Heap::FreeList& list = free_list(heap, capacity); reuses && list.first != 0) {
        Block& block = heap.blocks[list.first - 1];
        list.first = block.next_free;
        return &block;
    }
    const std::size_t red_zone = std::clamp(capacity, least_red_zone_bytes, page_bytes);
    std::byte* start = area.take(red_zone, granule_bytes);
    const std::size_t alignment = std::min(capacity, machine().has_pages ? largest_order_bytes : page_bytes);
    start = start != nullptr ? area.take(capacity, alignment) : nullptr;
    if (start == nullptr) {
        return nullptr;
    }
    machine().cover_heap();
    Block& block = heap.blocks.emplace_back();
    block.start = start;
    block.capacity_bytes = capacity;
    return &block;
}

Block* nearest_block(Heap& heap, const void* address) {
    const auto* byte = static_cast<const std::byte*>(address);
    if (heap.blocks.empty() || machine().heap.offset_of(address) >= machine().heap.capacity()) {
        return nullptr;
    }
    // A free asks several times about one block.
    if (Block& latest = heap.blocks[heap.latest_found]; latest.start == byte) {
        return &latest;
    }
    const auto after = std::partition_point(heap.blocks.begin(), heap.blocks.end(),
                                            [&](const Block& block) { return block.start <= byte; });
    if (after == heap.blocks.begin()) {
        return &*after;
    }
    Block& before = *(after - 1);
    heap.latest_found = static_cast<std::size_t>(&before - heap.blocks.data());
    // Running off the end is the commoner mistake, so only the last quarter of a red zone counts as an underrun.
    const bool underrun =
        after != heap.blocks.end() && (after->start - byte) * 3 < byte - (before.start + before.capacity_bytes);
    return underrun ? &*after : &before;
}

[[gnu::cold, gnu::noinline]] void report_bad_access(const void* address, std::size_t bytes, Access access, Call call) {
    const std::optional<Block> block = find_block(address);
    const Origin origin = engine::origin_of(call);
    const std::string deed = describe_access(bytes, access, call);
    Finding finding{
        .kind = Kind::out_of_bounds, .origin = origin, .evidence = {{"The access", origin}}, .object = address};
    const std::ptrdiff_t offset = block ? static_cast<const std::byte*>(address) - block->start : 0;
    if (!block) {
        finding.summary = fmt::format("{} of heap memory that was never allocated.", deed);
    } else if (block->freed && offset >= 0 && static_cast<std::size_t>(offset) < block->bytes) {
        finding.kind = Kind::use_after_free;
        finding.summary =
            fmt::format("{} at offset {} of a {}-byte object that has been freed.", deed, offset, block->bytes);
    } else {
        finding.summary =
            fmt::format("{} at offset {} of a {}-byte object, which is out of its bounds.", deed, offset, block->bytes);
    }
    report(std::move(finding));
}

[[gnu::cold]] void report_bad_free(const void* memory, const std::optional<Block>& block, Call call) {
    const Origin origin = engine::origin_of(call);
    const bool twice = block && block->start == memory;
    report({.kind = twice ? Kind::double_free : Kind::crash,
            .summary = fmt::format("{} calls {}() on {}.", engine::current().name.data(), call.function,
                                   twice   ? fmt::format("a {}-byte object that has already been freed", block->bytes)
                                   : block ? "a pointer that is not the start of its object"
                                           : "a pointer that no allocator returned"),
            .origin = origin,
            .evidence = {{fmt::format("It calls {}()", call.function), origin}},
            .object = memory});
}

}  // namespace

void* allocate_block(std::size_t bytes, const void* allocator, Call call) {
    Heap& heap = arena::part<Heap>();
    const Origin origin = engine::origin_with_stack(call);
    const Guard guard(heap.guard);
    if (bytes > heap_limit_bytes || heap.live_bytes + bytes + overhead_bytes > heap_limit_bytes) {
        return nullptr;
    }
    Block* block = obtain_block(heap, std::bit_ceil(std::max(bytes, 2 * granule_bytes)));
    if (block == nullptr) {
        return nullptr;
    }
    block->bytes = bytes;
    block->allocator = allocator;
    block->allocated_at = origin;
    block->freed_at = {};
    block->freed = false;
    block->is_accounted_for = false;
    block->next_free = 0;
    heap.live_bytes += bytes + overhead_bytes;
    set_usable(*block, bytes);
    if (!checks_are_on) {
        return block->start;
    }
    forget_accesses(block->start, block->capacity_bytes);
    make_fresh(block->start, block->capacity_bytes <= page_bytes ? block->capacity_bytes : bytes);
    return block->start;
}

void free_block(const void* memory, Call call) {
    const std::optional<Block> found = find_block(memory);
    if (!found || found->start != memory || found->freed) {
        report_bad_free(memory, found, call);
        return;
    }
    expect_no_locks_within(memory, found->bytes, call);
    expect_nothing_active_within(memory, found->bytes, call);
    trace_access({memory, found->bytes, Access::write, Marking::release, call});

    Heap& heap = arena::part<Heap>();
    const Origin origin = engine::origin_of(call);
    const Guard guard(heap.guard);
    Block& block = *nearest_block(heap, memory);
    if (std::exchange(block.freed, true)) {
        return;
    }
    block.freed_at = origin;
    heap.live_bytes -= block.bytes + overhead_bytes;
    std::memset(shadow_of(block.start), 0, (block.bytes + granule_bytes - 1) / granule_bytes);
    if (const auto number = static_cast<std::uint32_t>(&block - heap.blocks.data() + 1); number > heap.boot_blocks) {
        Heap::FreeList& list = free_list(heap, block.capacity_bytes);
        (list.first == 0 ? list.first : heap.blocks[list.last - 1].next_free) = number;
        list.last = number;
    } else {
        heap.freed_boot_sites.push_back(block.allocated_at.call.site);
    }
}

std::optional<Block> find_block(const void* address) {
    Heap* heap = arena::part_if_started<Heap>();
    if (heap == nullptr) {
        return std::nullopt;
    }
    const Guard guard(heap->guard);
    const Block* block = nearest_block(*heap, address);
    return block != nullptr ? std::optional(*block) : std::nullopt;
}

bool detail::check_heap_access(const void* address, std::size_t bytes, Access access, Call call) {
    if (bytes == 0 || lies_in_live_block(machine().heap.offset_of(address), bytes)) {
        note_ragged_store(address, bytes, access);
        return true;
    }
    report_bad_access(address, bytes, access, call);
    return false;
}

bool is_usable(const void* address, std::size_t bytes) {
    return lies_in_live_block(machine().heap.offset_of(address), bytes);
}

void set_boot_blocks_aside() {
    if (Heap* heap = arena::part_if_started<Heap>()) {
        heap->boot_blocks = heap->blocks.size();
        heap->boot_bytes = machine().heap.used();
        heap->free_by_size = {};
        // Otherwise each schedule might start by moving them all.
        heap->blocks.reserve(2 * heap->boot_blocks);
    }
}

void account_for_block(const void* memory) {
    Heap& heap = arena::part<Heap>();
    const Guard guard(heap.guard);
    if (Block* block = nearest_block(heap, memory); block != nullptr && block->start == memory) {
        block->is_accounted_for = true;
    }
}

void expect_family_empty(const void* allocator, Call call) {
    Heap& heap = arena::part<Heap>();
    std::size_t count = 0;
    Origin first;
    {
        const Guard guard(heap.guard);
        for (Block& block : heap.blocks) {
            if (!block.freed && !block.is_accounted_for && block.allocator == allocator) {
                first = count++ == 0 ? block.allocated_at : first;
                block.is_accounted_for = true;
            }
        }
    }
    if (count != 0) {
        const Origin origin = engine::origin_of(call);
        report({.kind = Kind::leak,
                .summary = fmt::format("{} calls {}() on a cache that still has {}.", engine::current().name.data(),
                                       call.function, counted(count, "object")),
                .origin = origin,
                .evidence = {{"It happens here", origin}, {"One was allocated", first}},
                .advice = "Free every object first. Objects that are freed through RCU need an rcu_barrier()."});
    }
}

AllBlocks all_blocks() {
    const Heap* heap = arena::part_if_started<Heap>();
    return heap != nullptr ? AllBlocks{heap->blocks, heap->boot_blocks, heap->freed_boot_sites} : AllBlocks{};
}

}  // namespace verbsim::check
