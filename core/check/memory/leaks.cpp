// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/check/memory/leaks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "core/base/arena_containers.hpp"
#include "core/base/finding.hpp"
#include "core/base/text.hpp"
#include "core/check/memory/heap.hpp"
#include "core/check/memory/reachability.hpp"
#include "core/check/report.hpp"
#include "core/engine/engine.hpp"

namespace verbsim::check {
namespace {

struct EntryNouns {
    arena::Map<const void*, const char*> by_allocator;
};

/// Null for a block that is no entry.
const char* entry_noun(const Block& block) {
    const auto& nouns = arena::part<EntryNouns>().by_allocator;
    const auto found = nouns.find(block.allocator);
    return found != nouns.end() ? found->second : nullptr;
}

/// A tree's first image is vmlinux.
bool is_in_vmlinux(Site site) {
    return machine().owner_of(site) == Owner::core && machine().image_of(site) == 0;
}

bool is_in_core_module(Site site) {
    return machine().owner_of(site) == Owner::core && machine().image_of(site) != 0;
}

bool is_outstanding(const Block& block) {
    return !block.freed && !block.is_accounted_for;
}

/// The call that allocated the block, or that entered vmlinux on the way there.
Site requester_of(const Block& block) {
    if (!is_in_vmlinux(block.allocated_at.call.site)) {
        return block.allocated_at.call.site;
    }
    const std::vector<Site> stack = engine::stack_of(block.allocated_at);
    const auto found = std::find_if_not(stack.begin(), stack.end(), is_in_vmlinux);
    return found != stack.end() ? *found : 0;
}

/// Takes out of `blocks`, which are in order of address, those that vmlinux keeps for itself.
void drop_caches(std::vector<const Block*>& blocks) {
    std::vector<const Block*> doubtful;
    std::ranges::copy_if(blocks, std::back_inserter(doubtful), [](const Block* block) {
        return is_in_vmlinux(block->allocated_at.call.site) && entry_noun(*block) == nullptr;
    });
    const std::vector<const Block*> caches = reachable_among(doubtful);
    std::erase_if(blocks, [&](const Block* block) { return std::ranges::binary_search(caches, block); });
}

/// `blocks` are all that one call has left, oldest first.
void report_leaks_of_call(Site requester, std::vector<const Block*> blocks, const char* advice) {
    const auto entry = std::ranges::find_if(blocks, [](const Block* block) { return entry_noun(*block) != nullptr; });
    const char* noun = entry != blocks.end() ? entry_noun(**entry) : nullptr;
    // The rest belongs to the entry.
    std::erase_if(blocks, [&](const Block* block) { return entry_noun(*block) != noun; });
    std::vector<Origin> origins;
    std::size_t bytes = 0;
    for (const Block* block : blocks) {
        origins.push_back(block->allocated_at);
        bytes += block->bytes;
    }
    const bool is_one = origins.size() == 1;
    Finding finding{.kind = Kind::leak, .evidence = {{is_one ? "It was allocated" : "The first was allocated", {}}}};
    finding.summary = noun != nullptr
                          ? fmt::format("{} is still there after the module that made it was unloaded.", noun)
                          : fmt::format("{} from {}(), {} in all, {} still allocated after the module was unloaded.",
                                        counted(origins.size(), "object"), origins.front().call.function,
                                        counted(bytes, "byte"), is_one ? "is" : "are");
    finding.advice = advice;
    if (requester != origins.front().call.site) {
        finding.other_sites = {requester};
    }
    report_leak(std::move(finding), origins);
}

void report_blocks(std::vector<const Block*> leaked, const char* advice = "") {
    std::ranges::stable_sort(leaked, {}, [](const Block* block) { return block->allocated_at.step; });
    std::vector<Site> requesters;
    std::map<Site, std::vector<const Block*>> by_requester;
    for (const Block* block : leaked) {
        const auto [entry, is_new] = by_requester.try_emplace(requester_of(*block));
        entry->second.push_back(block);
        if (is_new) {
            requesters.push_back(entry->first);
        }
    }
    for (const Site requester : requesters) {
        report_leaks_of_call(requester, std::move(by_requester[requester]), advice);
    }
}

/// Whether it points at a function or a constant of the user's. A pointer to a variable may only be stale.
bool names_users_code(const Block& block) {
    const std::span words(reinterpret_cast<const std::uintptr_t*>(block.start), block.bytes / sizeof(std::uintptr_t));
    return std::ranges::any_of(words, [](std::uintptr_t word) {
        if (machine().owner_of(word) != Owner::user) {
            return false;
        }
        const std::span<std::byte> data = machine().image(machine().image_of(word)).data;
        return word - reinterpret_cast<std::uintptr_t>(data.data()) >= data.size();
    });
}

}  // namespace

void name_entries(const void* allocator, const char* noun) {
    arena::part<EntryNouns>().by_allocator[allocator] = noun;
}

bool core_holds_what_it_booted_with() {
    const AllBlocks all = all_blocks();
    std::map<Site, long> changes;
    std::vector<const Block*> held;
    for (const Block& block : all.blocks.subspan(all.boot_count)) {
        if (is_outstanding(block) && is_in_core_module(block.allocated_at.call.site)) {
            ++changes[block.allocated_at.call.site];
        } else if (is_outstanding(block) && is_in_core_module(requester_of(block))) {
            held.push_back(&block);
        }
    }
    for (const Site site : all.freed_boot_sites) {
        changes[site] -= is_in_core_module(site) ? 1 : 0;
    }
    drop_caches(held);
    return held.empty() && std::ranges::all_of(changes, [](const auto& change) { return change.second == 0; });
}

void report_leaks(bool core_is_unloaded) {
    const AllBlocks all = all_blocks();
    std::vector<const Block*> leaked;
    for (std::size_t index = core_is_unloaded ? 0 : all.boot_count; index < all.blocks.size(); ++index) {
        const Block& block = all.blocks[index];
        const Site site = is_outstanding(block) ? requester_of(block) : 0;
        if (site != 0 && ((machine().owner_of(site) == Owner::user && index >= all.boot_count) ||
                          (core_is_unloaded && is_in_core_module(site)))) {
            leaked.push_back(&block);
        }
    }
    drop_caches(leaked);
    report_blocks(std::move(leaked));
}

bool report_objects_left_in_core() {
    const AllBlocks all = all_blocks();
    std::vector<const Block*> left;
    for (const Block& block : all.blocks.subspan(all.boot_count)) {
        if (is_outstanding(block) && is_in_core_module(block.allocated_at.call.site) && names_users_code(block)) {
            left.push_back(&block);
        }
    }
    report_blocks(left,
                  "It is an object of the RDMA core's that still points into the module. Destroy each in the exit "
                  "function, also the ids that came with a connect request.");
    return !left.empty();
}

}  // namespace verbsim::check
