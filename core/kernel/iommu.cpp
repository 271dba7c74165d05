// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/kernel/iommu.hpp"

#include <fmt/core.h>

#include "core/base/finding.hpp"
#include "core/base/foreign_address.hpp"
#include "core/base/guard.hpp"
#include "core/base/text.hpp"
#include "core/check/memory.hpp"
#include "core/check/memory/heap.hpp"
#include "core/check/memory/shadow.hpp"
#include "core/check/memory/uninitialised.hpp"
#include "core/check/report.hpp"
#include "core/engine/engine.hpp"
#include "core/kernel/dma_mappings.hpp"

namespace verbsim::kernel::iommu {
namespace {

using Way = Access::Way;
using Entry = Mappings::Table::value_type;

constexpr std::size_t most_retired = 4096;
constexpr auto any_mapping = [](const Mapping& /*mapping*/) { return true; };

/// `blamed` is the line at fault, and `more` what else there is to show.
[[gnu::cold]] void report_dma(Kind kind, const Access& access, const std::string& fault, const Origin& blamed,
                              std::vector<Evidence> more, const char* advice = "") {
    const char* deed = access.way == Way::read ? "reads" : access.way == Way::write ? "writes" : "is given";
    Finding finding{.kind = kind,
                    .summary = fmt::format("The device {} {} {}, {} at bus address {:#x}, {}.", access.owner.kobj.name,
                                           deed, access.what, counted(access.bytes, "byte"), access.address, fault),
                    .origin = blamed,
                    .evidence = std::move(more),
                    .advice = advice};
    if (access.cause.call.site != 0) {
        finding.evidence.push_back({"The call that led the device there", access.cause});
    }
    check::report(std::move(finding));
}

/// Null unless the address is one that the CPU would use for the heap.
std::byte* as_kernel_pointer(dma_addr_t address) {
    auto* memory = reinterpret_cast<std::byte*>(address);
    return machine().heap.offset_of(memory) < machine().heap.used() ? memory : nullptr;
}

[[gnu::cold]] void report_unmapped(Mappings& mappings, const Access& access) {
    if (const Entry* entry = mappings.covering(&access.owner, access.address, 1, any_mapping)) {
        const Mapping& mapping = entry->second;
        report_dma(Kind::out_of_bounds, access,
                   fmt::format("which runs off the end of a mapping of {}", counted(mapping.bytes, "byte")),
                   mapping.origin, {{"The mapping was made", mapping.origin}});
        return;
    }
    if (auto old = mappings.retired.upper_bound(Mappings::Key{&access.owner, access.address});
        old != mappings.retired.begin()) {
        const auto& [key, retired] = *--old;
        if (key.first == &access.owner && access.address - key.second < retired.bytes) {
            report_dma(Kind::use_after_free, access, "which has been unmapped", retired.unmapped_at,
                       {{"It was unmapped", retired.unmapped_at}, {"It was mapped", retired.mapped_at}},
                       "Make sure that the device is done with memory before it is unmapped or freed.");
            return;
        }
    }
    const bool is_pointer = as_kernel_pointer(access.address) != nullptr;
    report_dma(Kind::contract, access, is_pointer ? "which is a kernel pointer" : "which is not mapped for it",
               access.cause, {}, "A device needs an address from the DMA API, whole and in its own byte order.");
}

[[gnu::cold]] void report_wrong_way(const Access& access, const Mapping& mapping) {
    report_dma(Kind::contract, access,
               access.way == Way::write ? "which is mapped DMA_TO_DEVICE" : "which is mapped DMA_FROM_DEVICE",
               mapping.origin, {{"It was mapped", mapping.origin}});
}

[[gnu::cold]] void report_freed(const Access& access, const Mapping& mapping, const std::byte* memory) {
    const std::optional<check::Block> block = check::find_block(memory);
    if (block && block->freed) {
        report_dma(Kind::use_after_free, access, "in memory that has been freed while it was mapped", block->freed_at,
                   {{"It was freed", block->freed_at}, {"It was mapped", mapping.origin}});
    } else {
        report_dma(Kind::out_of_bounds, access, "which is mapped but lies outside its object", mapping.origin,
                   {{"It was mapped", mapping.origin}});
    }
}

/// Under the Guard.
Entry* checked_mapping(Mappings& mappings, const Access& access) {
    constexpr unsigned all_bits = 64;
    Entry* entry = mappings.covering(&access.owner, access.address, access.bytes, any_mapping);
    if (entry == nullptr) {
        report_unmapped(mappings, access);
        return nullptr;
    }
    const Mapping& mapping = entry->second;
    const std::byte* memory = mapping.buffer + (access.address - entry->first.second);
    const Area& heap = machine().heap;
    if (access.address_bits < all_bits && (access.address + access.bytes - 1) >> access.address_bits != 0) {
        report_dma(Kind::contract, access, fmt::format("which its {} address bits cannot reach", access.address_bits),
                   mapping.origin, {{"It was mapped", mapping.origin}}, "Set a DMA mask that the device can honour.");
    } else if (access.way != Way::claim &&
               mapping.direction == (access.way == Way::write ? DMA_TO_DEVICE : DMA_FROM_DEVICE)) {
        report_wrong_way(access, mapping);
    } else if (heap.offset_of(memory) < heap.capacity() && !check::is_usable(memory, access.bytes)) {
        report_freed(access, mapping, memory);
    } else {
        return entry;
    }
    return nullptr;
}

void end_claim(Mappings& mappings, const Mappings::Claim& claim) {
    --mappings.table.find(claim.mapping)->second.claims;
}

}  // namespace

std::byte* translate(const Access& access) {
    auto& mappings = arena::part<Mappings>();
    const Guard guard(mappings.guard);
    Entry* entry = checked_mapping(mappings, access);
    if (entry == nullptr) {
        return nullptr;
    }
    std::byte* memory = entry->second.buffer + (access.address - entry->first.second);
    check_synced(entry->second, memory, access);
    return memory;
}

std::byte* Translator::reach(dma_addr_t address, std::size_t bytes, check::Access access, Call call) {
    if (arena::part<Mappings>().unmaps.load(std::memory_order_relaxed) == cached_at_unmaps_) {
        for (const Cached& cached : cached_[static_cast<std::size_t>(access)]) {
            if (const dma_addr_t offset = address - cached.address;
                offset < cached.bytes && bytes <= cached.bytes - offset) {
                return cached.buffer + offset;
            }
        }
    }
    return look_up(address, bytes, access, call);
}

std::byte* Translator::look_up(dma_addr_t address, std::size_t bytes, check::Access access, Call call) {
    const Origin cause{call};
    const Access asked{owner_,     64,   address, bytes, access == check::Access::write ? Way::write : Way::read,
                       "a buffer", cause};
    auto& mappings = arena::part<Mappings>();
    const Guard guard(mappings.guard);
    Entry* entry = checked_mapping(mappings, asked);
    if (entry == nullptr) {
        // It is clear what a pointer means, and following it spares the user the errors that would come of this one.
        return as_kernel_pointer(address);
    }
    auto& [key, mapping] = *entry;
    std::byte* memory = mapping.buffer + (address - key.second);
    if (access == check::Access::read && !is_foreign(memory)) {
        check::expect_initialised(memory, bytes, "the device", cause);
    }
    if (mapping.is_watched) {
        check_synced(mapping, memory, asked);
        return memory;
    }
    if (const std::uint64_t unmaps = mappings.unmaps; std::exchange(cached_at_unmaps_, unmaps) != unmaps) {
        cached_ = {};
    }
    auto& cached = cached_[static_cast<std::size_t>(access)];
    std::shift_right(cached.begin(), cached.end(), 1);
    cached.front() = {key.second, mapping.bytes, mapping.buffer};
    return memory;
}

std::uint64_t claim(const Access& access) {
    auto& mappings = arena::part<Mappings>();
    const Guard guard(mappings.guard);
    const Entry* entry = checked_mapping(mappings, access);
    if (entry == nullptr) {
        return 0;
    }
    ++mappings.table.find(entry->first)->second.claims;
    mappings.claims.emplace(++mappings.last_claim, Mappings::Claim{entry->first, access.what, access.cause});
    return mappings.last_claim;
}

void release_claim(std::uint64_t claim) {
    auto& mappings = arena::part<Mappings>();
    const Guard guard(mappings.guard);
    if (const auto found = mappings.claims.find(claim); found != mappings.claims.end()) {
        end_claim(mappings, found->second);
        mappings.claims.erase(found);
    }
}

void release_claims(const device& owner) {
    auto& mappings = arena::part<Mappings>();
    const Guard guard(mappings.guard);
    std::erase_if(mappings.claims, [&](const auto& entry) {
        const bool is_own = entry.second.mapping.first == &owner;
        if (is_own) {
            end_claim(mappings, entry.second);
        }
        return is_own;
    });
}

void retire(Mappings& mappings, const Mappings::Key& key, const Mapping& mapping, Call call) {
    const Origin origin = engine::origin_of(call);
    ++mappings.unmaps;
    if (mapping.claims != 0) {
        std::erase_if(mappings.claims, [&](const auto& entry) {
            const Mappings::Claim& claim = entry.second;
            if (claim.mapping == key) {
                check::report({.kind = Kind::use_after_free,
                               .summary = fmt::format("{}() takes away memory that the device {} still uses as {}.",
                                                      call.function, key.first->kobj.name, claim.what),
                               .origin = origin,
                               .evidence = {{"It happens here", origin},
                                            {"The device was given it", claim.cause},
                                            {"It was mapped", mapping.origin}},
                               .advice = "Have the device let go of it first, or reset the device."});
            }
            return claim.mapping == key;
        });
    }
    if (mappings.retired.size() == most_retired) {
        mappings.retired.erase(mappings.retired.begin());
    }
    mappings.retired.insert_or_assign(key, Mappings::Retired{mapping.bytes, mapping.origin, origin});
}

void revive_pointer(Mappings& mappings, const Mapping& mapping) {
    auto& retired = mappings.retired_pointers;
    auto first = retired.lower_bound(mapping.buffer);
    if (first != retired.begin() && std::prev(first)->first + std::prev(first)->second.bytes > mapping.buffer) {
        --first;
    }
    retired.erase(first, retired.lower_bound(mapping.buffer + mapping.bytes));
}

void retire_pointer(Mappings& mappings, const Mapping& mapping, Call call) {
    if (!engine::is_deterministic()) {
        return;
    }
    auto& retired = mappings.retired_pointers;
    if (retired.size() == most_retired) {
        retired.erase(retired.begin());
    }
    retired.insert_or_assign(mapping.buffer, Mappings::Retired{mapping.bytes, mapping.origin, engine::origin_of(call)});
}

void check_pointer(const void* address, Call call) {
    auto* mappings = arena::part_if_started<Mappings>();
    if (mappings == nullptr || mappings->retired_pointers.empty()) {
        return;
    }
    const auto* byte = static_cast<const std::byte*>(address);
    auto old = mappings->retired_pointers.upper_bound(byte);
    if (old == mappings->retired_pointers.begin() || (--old)->first + old->second.bytes <= byte) {
        return;
    }
    const Mappings::Retired retired = old->second;
    mappings->retired_pointers.erase(old);
    const auto covers = [byte](const Entry& entry) {
        return entry.second.buffer <= byte && byte < entry.second.buffer + entry.second.bytes;
    };
    // Freed memory gets a finding of its own, and memory can be mapped twice.
    if (check::is_gone(address) || std::any_of(mappings->table.begin(), mappings->table.end(), covers)) {
        return;
    }
    check::report({.kind = Kind::use_after_free,
                   .summary = "The device uses a DMA address that has been unmapped. rxe and siw would not notice, but "
                              "behind an IOMMU the access fails.",
                   .origin = retired.unmapped_at,
                   .evidence = {{"It was unmapped", retired.unmapped_at},
                                {"It was mapped", retired.mapped_at},
                                {"The device was given it", {call}, false}},
                   .advice = "Unmap a buffer only once its work request has completed, or the QP has been drained."});
}

}  // namespace verbsim::kernel::iommu
