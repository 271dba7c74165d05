// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <algorithm>
#include <atomic>

#include "core/base/arena_containers.hpp"
#include "core/kernel/dma.hpp"
#include "core/kernel/iommu.hpp"

/// The table that the DMA API fills and the IOMMU reads.
namespace verbsim::kernel {

/// Translated addresses start here, so that 0 and small offsets are never valid.
inline constexpr dma_addr_t first_bus_address = 0x1000'0000;
/// Or here, if the mask allows, so that an address that is cut to 32 bits reaches nothing.
inline constexpr dma_addr_t first_high_bus_address = 0x1'8000'0000;

struct Mapping {
    /// What one side has written and the other has not been handed.
    struct Unsynced {
        const std::byte* start;
        const std::byte* end;
        Side side;
        Origin origin;
    };

    void sync(const std::byte* start, const std::byte* end, Side receiver);

    std::byte* buffer;
    std::size_t bytes;
    dma_data_direction direction;
    Mapped kind;
    Origin origin;
    unsigned claims = 0;
    bool error_checked = false;
    /// Its syncs are checked.
    bool is_watched = false;
    arena::Vector<Unsynced> unsynced = {};
};

struct Mappings {
    using Key = std::pair<const device*, dma_addr_t>;
    using Table = std::multimap<Key, Mapping, std::less<>, arena::Allocator<std::pair<const Key, Mapping>>>;

    /// A device's word that it uses a mapping.
    struct Claim {
        Key mapping;
        const char* what;
        Origin cause;
    };
    /// A mapping that has been undone.
    struct Retired {
        std::size_t bytes;
        Origin mapped_at;
        Origin unmapped_at;
    };

    /// The first that covers the range and that `accepts` likes, looking downwards.
    template <class Predicate>
    Table::value_type* covering(const device* owner, dma_addr_t address, std::size_t bytes, Predicate accepts) {
        for (auto entry = table.upper_bound(Key{owner, address}); entry != table.begin();) {
            auto& [key, mapping] = *--entry;
            const dma_addr_t offset = address - key.second;
            if (key.first != owner || offset > largest_bytes) {
                break;
            }
            if (offset <= mapping.bytes && bytes <= mapping.bytes - offset && accepts(mapping)) {
                return &*entry;
            }
        }
        return nullptr;
    }

    /// A free range of `owner`'s bus below `limit`, with an unmapped page on each side. Addresses are reused as late
    /// as can be, so that a stale one reaches nothing.
    dma_addr_t take_bus_range(const device* owner, std::size_t bytes, std::size_t alignment, dma_addr_t limit) {
        const dma_addr_t span = (bytes / page_size + 1) * page_size + alignment;
        dma_addr_t& next = limit > first_high_bus_address ? next_high_bus_address : next_bus_address;
        for (dma_addr_t start : {next, dma_addr_t{page_size}}) {
            auto entry = table.lower_bound(Key{owner, start});
            if (entry != table.begin()) {
                --entry;
            }
            for (; entry != table.end() && entry->first < Key{owner, start + span}; ++entry) {
                if (entry->first.first == owner) {
                    start = std::max(start, ((entry->first.second + entry->second.bytes) / page_size + 2) * page_size);
                }
            }
            if (start + span - 1 <= limit) {
                next = start + span;
                return (start + alignment - 1) & ~(alignment - 1);
            }
        }
        return dma_failed;
    }

    /// Start and end the check of the syncs of a streaming mapping.
    void watch(Mapping& mapping);
    void unwatch(const Mapping& mapping);

    unsigned guard = 0;
    Table table;
    std::size_t largest_bytes = 0;
    dma_addr_t next_bus_address = first_bus_address;
    dma_addr_t next_high_bus_address = first_high_bus_address;
    /// Those that are watched, by their memory.
    std::multimap<const std::byte*, Mapping*, std::less<>,
                  arena::Allocator<std::pair<const std::byte* const, Mapping*>>>
        streaming;
    arena::Map<std::uint64_t, Claim> claims;
    std::uint64_t last_claim = 0;
    /// Of translated addresses. It may be read without the Guard.
    std::atomic<std::uint64_t> unmaps = 0;
    /// The latest few thousand with translated addresses.
    arena::Map<Key, Retired> retired;
    /// The same for kernel pointers, in the deterministic engine, until the memory is mapped again.
    arena::Map<const std::byte*, Retired> retired_pointers;
};

namespace iommu {
/// Under the Guard, as a mapping with a translated address is undone.
void retire(Mappings& mappings, const Mappings::Key& key, const Mapping& mapping, Call call);
/// The same for one whose address is a kernel pointer, as it is made and as it is undone.
void revive_pointer(Mappings& mappings, const Mapping& mapping);
void retire_pointer(Mappings& mappings, const Mapping& mapping, Call call);
/// Under the Guard, for an access that the mapping allows.
void check_synced(Mapping& mapping, const std::byte* memory, const Access& access);
}  // namespace iommu

}  // namespace verbsim::kernel
