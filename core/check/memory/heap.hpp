// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "core/base/call.hpp"

/// The memory behind kmalloc, laid out so that misuse shows.
///
/// Blocks have red zones between them, and a shadow byte for every eight says how many are in use. Nothing about a
/// block is kept next to it, so an overrun cannot damage the allocator. No address is used twice until the heap has
/// grown to `quarantine_bytes`; after that, the block that has been free the longest goes first.
namespace verbsim::check {

inline constexpr std::size_t quarantine_bytes = std::size_t{64} << 20;
/// For all live blocks together, each counted with 256 bytes of overhead.
inline constexpr std::size_t heap_limit_bytes = std::size_t{1} << 30;

struct Block {
    std::byte* start;
    /// As asked for.
    std::size_t bytes;
    /// The power of two that it could grow to.
    std::size_t capacity_bytes;
    /// Which allocator it has to go back to.
    const void* allocator;
    Origin allocated_at;
    Origin freed_at;
    bool freed;
    /// It is no leak, or has been reported as one.
    bool is_accounted_for;
    /// The next to be reused among the free blocks of its size, as an index plus one.
    std::uint32_t next_free;
};

/// Aligned to its size, up to a page, and filled with `fresh_word`. Null if the limit is reached.
void* allocate_block(std::size_t bytes, const void* allocator, Call call);
/// Reports a pointer that is no live block, and held locks and active objects inside one that is.
void free_block(const void* memory, Call call);
/// Whether all of a range of heap addresses lies within one live block.
bool is_usable(const void* address, std::size_t bytes);

/// The block that holds the address or, for one in a red zone, the nearest.
std::optional<Block> find_block(const void* address);

/// The kernel has undertaken to free the block, as kfree_rcu() does.
void account_for_block(const void* memory);
/// Reports the live blocks of an allocator that is being destroyed. They are no leaks after that.
void expect_family_empty(const void* allocator, Call call);

/// The blocks so far are no module's leak, and do not shorten a schedule's quarantine.
void set_boot_blocks_aside();

struct AllBlocks {
    /// By address.
    std::span<const Block> blocks;
    /// How many of them are from before the snapshot, and where those of these that have been freed were allocated.
    std::size_t boot_count = 0;
    std::span<const Site> freed_boot_sites;
};

/// For a machine that has come to rest.
AllBlocks all_blocks();

}  // namespace verbsim::check
