// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/kernel/dma.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>

#include "core/base/export.hpp"
#include "core/base/finding.hpp"
#include "core/base/guard.hpp"
#include "core/check/contract.hpp"
#include "core/check/memory.hpp"
#include "core/check/report.hpp"
#include "core/engine/engine.hpp"
#include "core/kernel/dma_mappings.hpp"
#include "core/kernel/errno.hpp"
#include "core/kernel/faults.hpp"
#include "core/kernel/memory/outstanding.hpp"
#include "core/kernel/memory/scatterlist.hpp"
#include "core/kernel/slab.hpp"

namespace verbsim::kernel {
namespace {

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

[[gnu::cold]] void report_unchecked(const Mapping& mapping, Call call) {
    check::report({.kind = Kind::warning,
                   .summary = fmt::format("The address from {}() was never given to dma_mapping_error().",
                                          mapping.origin.call.function),
                   .origin = mapping.origin,
                   .evidence = {{"The mapping was made", mapping.origin}, {"It is undone", engine::origin_of(call)}},
                   .advice = "Any mapping can fail. Check it before the device gets the address."});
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
    if (target.bus == Bus::translated && faults::strikes(faults::Type::dma_mapping, call)) {
        return dma_failed;
    }
    const Origin origin = engine::origin_with_stack(call);
    auto& mappings = arena::part<Mappings>();
    const Guard guard(mappings.guard);
    dma_addr_t address = reinterpret_cast<std::uintptr_t>(buffer);
    if (target.bus == Bus::translated) {
        const u64 limit = kind == Mapped::coherent ? target.owner->coherent_dma_mask : *target.owner->dma_mask;
        const std::size_t alignment = kind == Mapped::coherent ? std::bit_ceil(whole_pages(bytes)) : page_size;
        address = mappings.take_bus_range(target.owner, offset_in_page(buffer) + bytes, alignment, limit);
        if (address == dma_failed) {
            return dma_failed;
        }
        address += offset_in_page(buffer);
    }
    const auto entry = mappings.table.emplace(Mappings::Key{target.owner, address},
                                              Mapping{static_cast<std::byte*>(buffer), bytes, direction, kind, origin});
    if (target.bus == Bus::translated && kind != Mapped::coherent) {
        mappings.watch(entry->second);
    } else if (target.bus == Bus::virtual_addresses) {
        iommu::revive_pointer(mappings, entry->second);
    }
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
    const auto undone = match != end ? match : first;
    if (target.bus == Bus::translated) {
        if (undone->second.kind == Mapped::single && !undone->second.error_checked) {
            report_unchecked(undone->second, call);
        }
        mappings.unwatch(undone->second);
        iommu::retire(mappings, undone->first, undone->second, call);
    } else {
        iommu::retire_pointer(mappings, undone->second, call);
    }
    mappings.table.erase(undone);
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

void sync_for_dma(DmaTarget target, dma_addr_t address, std::size_t bytes, dma_data_direction direction, Side receiver,
                  Call call) {
    // The device sees the CPU's memory, so there is only the checking to do.
    if (!check::enforces_contracts()) {
        return;
    }
    auto& mappings = arena::part<Mappings>();
    const Guard guard(mappings.guard);
    auto* entry = mappings.covering(target.owner, address, bytes, [](const Mapping& /*mapping*/) { return true; });
    if (entry == nullptr) {
        check::report(Kind::warning, fmt::format("{}() is given a range that no mapping covers.", call.function), call);
        return;
    }
    Mapping& mapping = entry->second;
    if (target.bus == Bus::translated && mapping.direction != DMA_BIDIRECTIONAL && direction != mapping.direction) {
        report_mismatch(mapping, mapping.bytes, direction, mapping.kind, call);
    }
    const std::byte* start = mapping.buffer + (address - entry->first.second);
    mapping.sync(start, start + bytes, receiver);
}

int check_dma_mapping(DmaTarget target, dma_addr_t address) {
    if (target.bus == Bus::virtual_addresses) {
        return 0;
    }
    auto& mappings = arena::part<Mappings>();
    const Guard guard(mappings.guard);
    if (const auto entry = mappings.table.find(Mappings::Key{target.owner, address}); entry != mappings.table.end()) {
        entry->second.error_checked = true;
    }
    return address == dma_failed ? -ENOMEM : 0;
}

void* allocate_coherent(device* dev, std::size_t bytes, std::size_t block_bytes, dma_addr_t* address, gfp_t flags,
                        Call call) {
    void* buffer = block_bytes != 0 ? allocate_any(block_bytes, flags, call) : nullptr;
    if (buffer == nullptr) {
        return nullptr;
    }
    const dma_addr_t mapped = map_for_dma(hardware(dev), buffer, bytes, DMA_BIDIRECTIONAL, Mapped::coherent, call);
    if (mapped == dma_failed) {
        release_any(buffer, call);
        return nullptr;
    }
    *address = mapped;
    return buffer;
}

void free_coherent(device* dev, std::size_t bytes, void* buffer, dma_addr_t address, Call call) {
    unmap_for_dma(hardware(dev), address, bytes, DMA_BIDIRECTIONAL, Mapped::coherent, call);
    release_any(buffer, call);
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

int dma_mapping_error(device* dev, dma_addr_t address) {
    return check_dma_mapping(hardware(dev), address);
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

void dma_sync_single_for_cpu(device* dev, dma_addr_t address, size_t size, dma_data_direction direction) {
    sync_for_dma(hardware(dev), address, size, direction, Side::cpu, caller());
}

void dma_sync_single_for_device(device* dev, dma_addr_t address, size_t size, dma_data_direction direction) {
    sync_for_dma(hardware(dev), address, size, direction, Side::device, caller());
}

void* dma_alloc_coherent(device* dev, size_t size, dma_addr_t* address, gfp_t flags) {
    return allocate_coherent(dev, size, whole_pages(size), address, flags | __GFP_ZERO, caller());
}

void dma_free_coherent(device* dev, size_t size, void* buffer, dma_addr_t address) {
    const Call call = caller();
    if (engine::current().irqs_off) {
        check::report(Kind::warning, "dma_free_coherent() is called with interrupts off.", call);
    }
    if (buffer != nullptr) {
        free_coherent(dev, size, buffer, address, call);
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
