// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/kernel/dma.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/base/arena_containers.hpp"
#include "core/base/export.hpp"
#include "core/base/finding.hpp"
#include "core/base/guard.hpp"
#include "core/check/memory.hpp"
#include "core/check/report.hpp"
#include "core/engine/engine.hpp"
#include "core/kernel/errno.hpp"
#include "core/kernel/memory/outstanding.hpp"
#include "core/kernel/memory/scatterlist.hpp"
#include "core/kernel/slab.hpp"

namespace verbsim::kernel {
namespace {

/// Translated addresses start here, so that 0 and small offsets are never valid.
constexpr dma_addr_t first_bus_address = 0x1000'0000;

struct Mapping {
    std::byte* buffer;
    std::size_t bytes;
    dma_data_direction direction;
    Mapped kind;
    Origin origin;
};

struct Mappings {
    using Key = std::pair<const device*, dma_addr_t>;
    using Table = std::multimap<Key, Mapping, std::less<>, arena::Allocator<std::pair<const Key, Mapping>>>;

    /// The first that covers the range and that `accepts` likes, looking downwards.
    template <class Predicate>
    const Table::value_type* covering(const device* owner, dma_addr_t address, std::size_t bytes, Predicate accepts) {
        for (auto entry = table.upper_bound(Key{owner, address}); entry != table.begin();) {
            const auto& [key, mapping] = *--entry;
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
    dma_addr_t take_bus_range(const device* owner, std::size_t bytes, dma_addr_t limit) {
        const dma_addr_t span = (bytes / page_size + 2) * page_size;
        for (dma_addr_t start : {next_bus_address, dma_addr_t{page_size}}) {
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
                next_bus_address = start + span;
                return start;
            }
        }
        return dma_failed;
    }

    unsigned guard = 0;
    Table table;
    std::size_t largest_bytes = 0;
    dma_addr_t next_bus_address = first_bus_address;
};

const char* name_of(dma_data_direction direction) {
    constexpr std::array names{"DMA_BIDIRECTIONAL", "DMA_TO_DEVICE", "DMA_FROM_DEVICE"};
    return static_cast<unsigned>(direction) < names.size() ? names[direction] : "DMA_NONE";
}

/// What a device that is not the CPU cannot be given, or null.
const char* objection_to(DmaTarget target, const void* buffer, Mapped kind, Call call) {
    const auto stack = engine::current().stack;
    if (target.bus == Bus::virtual_addresses || kind == Mapped::coherent) {
        return nullptr;
    }
    if (target.owner->dma_mask == nullptr) {
        return "a device that has no DMA mask";
    }
    if (buffer >= stack.data() && buffer < stack.data() + stack.size()) {
        return "memory on the stack";
    }
    const bool by_address = std::string_view(call.function).ends_with("single");
    return by_address && is_from_vmalloc(buffer) ? "memory from vmalloc()" : nullptr;
}

[[gnu::cold]] void report_mismatch(const Mapping& mapping, std::size_t bytes, dma_data_direction direction, Mapped kind,
                                   Call call) {
    std::string difference = fmt::format("a mapping that {}() made", mapping.origin.call.function);
    if (kind == mapping.kind && bytes != mapping.bytes) {
        difference = fmt::format("a size of {} for a mapping of {} bytes", bytes, mapping.bytes);
    } else if (kind == mapping.kind) {
        difference = fmt::format("{} for a mapping made with {}", name_of(direction), name_of(mapping.direction));
    }
    const Origin origin = engine::origin_of(call);
    check::report({.kind = Kind::warning,
                   .summary = fmt::format("{}() is given {}.", call.function, difference),
                   .origin = origin,
                   .evidence = {{"It happens here", origin}, {"The mapping was made", mapping.origin}}});
}

DmaTarget hardware(const device* dev) {
    return {dev, Bus::translated};
}

}  // namespace

dma_addr_t map_for_dma(DmaTarget target, void* buffer, std::size_t bytes, dma_data_direction direction, Mapped kind,
                       Call call) {
    if (static_cast<unsigned>(direction) >= DMA_NONE && target.bus == Bus::translated) {
        check::report_fatal(Kind::crash, fmt::format("{}() is given no valid direction.", call.function), call);
    }
    if (const char* objection = objection_to(target, buffer, kind, call); objection != nullptr) {
        check::report(Kind::warning, fmt::format("{}() is given {}.", call.function, objection), call);
        return dma_failed;
    }
    check::use(buffer, bytes, direction == DMA_TO_DEVICE ? check::Access::read : check::Access::write, call);
    const Origin origin = engine::origin_of(call);
    auto& mappings = arena::part<Mappings>();
    const Guard guard(mappings.guard);
    dma_addr_t address = reinterpret_cast<std::uintptr_t>(buffer);
    if (target.bus == Bus::translated) {
        const u64 limit = kind == Mapped::coherent ? target.owner->coherent_dma_mask : *target.owner->dma_mask;
        address = mappings.take_bus_range(target.owner, offset_in_page(buffer) + bytes, limit);
        if (address == dma_failed) {
            return dma_failed;
        }
        address += offset_in_page(buffer);
    }
    mappings.table.emplace(Mappings::Key{target.owner, address},
                           Mapping{static_cast<std::byte*>(buffer), bytes, direction, kind, origin});
    mappings.largest_bytes = std::max(mappings.largest_bytes, bytes);
    return address;
}

bool unmap_for_dma(DmaTarget target, dma_addr_t address, std::size_t bytes, dma_data_direction direction, Mapped kind,
                   Call call) {
    auto& mappings = arena::part<Mappings>();
    const Guard guard(mappings.guard);
    const auto [first, end] = mappings.table.equal_range(Mappings::Key{target.owner, address});
    if (first == end) {
        check::report(Kind::warning,
                      fmt::format("{}() is given an address that is not mapped for this device: it has been unmapped "
                                  "already, or never was mapped.",
                                  call.function),
                      call);
        return false;
    }
    const auto match = std::find_if(first, end, [&](const auto& entry) {
        return entry.second.bytes == bytes && entry.second.direction == direction && entry.second.kind == kind;
    });
    if (match == end) {
        report_mismatch(first->second, bytes, direction, kind, call);
    }
    mappings.table.erase(match != end ? match : first);
    return true;
}

int map_list_for_dma(DmaTarget target, scatterlist* list, int count, dma_data_direction direction, Call call) {
    scatterlist* entry = list;
    for (int done = 0; done < count; ++done, entry = next_entry(entry, call)) {
        if (entry == nullptr) {
            check::report_fatal(
                Kind::crash,
                fmt::format("{}() is told of {} entries, and the list has {}.", call.function, count, done), call);
        }
        entry->dma_address = map_for_dma(target, bytes_in(*entry), entry->length, direction, Mapped::list, call);
        if (entry->dma_address == dma_failed) {
            unmap_list_for_dma(target, list, done, direction, call);
            return 0;
        }
        entry->dma_length = entry->length;
    }
    return count;
}

void unmap_list_for_dma(DmaTarget target, scatterlist* list, int count, dma_data_direction direction, Call call) {
    for (; count > 0 && list != nullptr; --count, list = next_entry(list, call)) {
        unmap_for_dma(target, list->dma_address, list->dma_length, direction, Mapped::list, call);
    }
}

void sync_for_dma(DmaTarget target, dma_addr_t address, std::size_t bytes, Call call) {
    auto& mappings = arena::part<Mappings>();
    const Guard guard(mappings.guard);
    if (mappings.covering(target.owner, address, bytes, [](const Mapping& /*mapping*/) { return true; }) == nullptr) {
        check::report(Kind::warning, fmt::format("{}() is given a range that no mapping covers.", call.function), call);
    }
}

void* dma_reach(const device* owner, dma_addr_t address, std::size_t bytes, bool device_writes) {
    auto& mappings = arena::part<Mappings>();
    const Guard guard(mappings.guard);
    const auto* entry = mappings.covering(owner, address, bytes, [&](const Mapping& mapping) {
        return mapping.direction != (device_writes ? DMA_TO_DEVICE : DMA_FROM_DEVICE);
    });
    return entry != nullptr ? entry->second.buffer + (address - entry->first.second) : nullptr;
}

void report_dma_leaks() {
    const Mappings* mappings = arena::part_if_started<Mappings>();
    if (mappings == nullptr || mappings->table.empty()) {
        return;
    }
    std::vector<Origin> origins;
    for (const auto& [key, mapping] : mappings->table) {
        origins.push_back(mapping.origin);
    }
    report_outstanding(std::move(origins), "DMA mapping", "in place",
                       "the call that unmaps or frees it, once the device is done with the memory");
}

extern "C" {

dma_addr_t dma_map_single(device* dev, void* buffer, size_t size, dma_data_direction direction) {
    return map_for_dma(hardware(dev), buffer, size, direction, Mapped::single, caller());
}

void dma_unmap_single(device* dev, dma_addr_t address, size_t size, dma_data_direction direction) {
    unmap_for_dma(hardware(dev), address, size, direction, Mapped::single, caller());
}

dma_addr_t dma_map_page(device* dev, page* frame, size_t offset, size_t size, dma_data_direction direction) {
    return map_for_dma(hardware(dev), bytes_of(frame) + offset, size, direction, Mapped::single, caller());
}

void dma_unmap_page(device* dev, dma_addr_t address, size_t size, dma_data_direction direction) {
    unmap_for_dma(hardware(dev), address, size, direction, Mapped::single, caller());
}

int dma_mapping_error(device* /*dev*/, dma_addr_t address) {
    return address == dma_failed ? -ENOMEM : 0;
}

unsigned dma_map_sg(device* dev, scatterlist* list, int count, dma_data_direction direction) {
    return static_cast<unsigned>(map_list_for_dma(hardware(dev), list, count, direction, caller()));
}

void dma_unmap_sg(device* dev, scatterlist* list, int count, dma_data_direction direction) {
    unmap_list_for_dma(hardware(dev), list, count, direction, caller());
}

int dma_map_sgtable(device* dev, sg_table* table, dma_data_direction direction, unsigned long /*attrs*/) {
    const int count =
        map_list_for_dma(hardware(dev), table->sgl, static_cast<int>(table->orig_nents), direction, caller());
    if (count == 0) {
        return -EIO;
    }
    table->nents = static_cast<unsigned>(count);
    return 0;
}

void dma_sync_single_for_cpu(device* dev, dma_addr_t address, size_t size, dma_data_direction /*direction*/) {
    sync_for_dma(hardware(dev), address, size, caller());
}

void dma_sync_single_for_device(device* dev, dma_addr_t address, size_t size, dma_data_direction /*direction*/) {
    sync_for_dma(hardware(dev), address, size, caller());
}

void* dma_alloc_coherent(device* dev, size_t size, dma_addr_t* address, gfp_t flags) {
    const Call call = caller();
    const std::size_t whole_pages = (size + page_size - 1) & ~(page_size - 1);
    void* buffer = whole_pages != 0 ? allocate_any(whole_pages, flags | __GFP_ZERO, call) : nullptr;
    if (buffer == nullptr) {
        return nullptr;
    }
    *address = map_for_dma(hardware(dev), buffer, size, DMA_BIDIRECTIONAL, Mapped::coherent, call);
    if (*address == dma_failed) {
        release_any(buffer, call);
        return nullptr;
    }
    return buffer;
}

void dma_free_coherent(device* dev, size_t size, void* buffer, dma_addr_t address) {
    const Call call = caller();
    if (engine::current().irqs_off) {
        check::report(Kind::warning, "dma_free_coherent() is called with interrupts off.", call);
    }
    if (buffer != nullptr) {
        unmap_for_dma(hardware(dev), address, size, DMA_BIDIRECTIONAL, Mapped::coherent, call);
        release_any(buffer, call);
    }
}

}  // extern "C"

VERBSIM_EXPORT(dma_map_single);
VERBSIM_EXPORT(dma_unmap_single);
VERBSIM_EXPORT(dma_map_page);
VERBSIM_EXPORT(dma_unmap_page);
VERBSIM_EXPORT(dma_mapping_error);
VERBSIM_EXPORT(dma_map_sg);
VERBSIM_EXPORT(dma_unmap_sg);
VERBSIM_EXPORT(dma_map_sgtable);
VERBSIM_EXPORT(dma_sync_single_for_cpu);
VERBSIM_EXPORT(dma_sync_single_for_device);
VERBSIM_EXPORT(dma_alloc_coherent);
VERBSIM_EXPORT(dma_free_coherent);

}  // namespace verbsim::kernel
