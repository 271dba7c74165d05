// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/check/memory/reachability.hpp"

#include <algorithm>

#include "core/base/machine.hpp"
#include "core/check/memory/active.hpp"

namespace verbsim::check {
namespace {

using Bytes = std::span<const std::byte>;

class PointerSearch {
public:
    explicit PointerSearch(std::span<const Block* const> blocks) : blocks_(blocks), is_reached_(blocks.size()) {}

    void reach(std::size_t index) {
        if (!is_reached_[index]) {
            is_reached_[index] = true;
            reached_.push_back(blocks_[index]);
        }
    }

    /// `memory` may have red zones, freed blocks, and those that are looked for. None of these counts.
    void scan_roots(Bytes memory) {
        scan(memory, [&](const std::byte* place) {
            const bool is_in_heap = machine().heap.offset_of(place) < machine().heap.capacity();
            return !is_in_heap || (is_usable(place, sizeof(void*)) && index_of(place) == blocks_.size());
        });
    }

    std::vector<const Block*> finish() && {
        // The list grows meanwhile.
        for (std::size_t next = 0; next != reached_.size();) {
            const Block& block = *reached_[next++];
            scan({block.start, block.bytes}, [](const std::byte* /*place*/) { return true; });
        }
        std::ranges::sort(reached_);
        return std::move(reached_);
    }

private:
    /// The number of blocks if it is in none.
    [[nodiscard]] std::size_t index_of(const std::byte* address) const {
        const auto found = std::ranges::partition_point(
            blocks_, [&](const Block* block) { return block->start + block->bytes <= address; });
        return found != blocks_.end() && (*found)->start <= address ? static_cast<std::size_t>(found - blocks_.begin())
                                                                    : blocks_.size();
    }

    template <class Counts>
    [[gnu::no_sanitize_address, gnu::no_sanitize_thread]] void scan(Bytes memory, Counts counts) {
        // A pointer to per-CPU data has more in its top bits.
        constexpr std::uintptr_t address_bits = (std::uintptr_t{1} << 48U) - 1;
        constexpr std::size_t bytes_per_descriptor_byte = 4096 / 64;
        const auto first = reinterpret_cast<std::uintptr_t>(blocks_.front()->start);
        const std::size_t extent = blocks_.back()->start + blocks_.back()->bytes - blocks_.front()->start;
        const auto descriptors = reinterpret_cast<std::uintptr_t>(machine().pages.base());
        const std::size_t descriptor_bytes = machine().pages.used();
        const auto heap = reinterpret_cast<std::uintptr_t>(machine().heap.base());
        std::size_t at = -reinterpret_cast<std::uintptr_t>(memory.data()) % sizeof(void*);
        for (; at + sizeof(void*) <= memory.size() && reached_.size() != blocks_.size(); at += sizeof(void*)) {
            std::uintptr_t word = *reinterpret_cast<const std::uintptr_t*>(&memory[at]) & address_bits;
            // A `struct page` stands for its page.
            word =
                word - descriptors < descriptor_bytes ? heap + (word - descriptors) * bytes_per_descriptor_byte : word;
            if (word - first < extent) {
                const std::size_t index = index_of(reinterpret_cast<const std::byte*>(word));
                if (index != blocks_.size() && counts(&memory[at])) {
                    reach(index);
                }
            }
        }
    }

    std::span<const Block* const> blocks_;
    std::vector<bool> is_reached_;
    std::vector<const Block*> reached_;
};

}  // namespace

std::vector<const Block*> reachable_among(std::span<const Block* const> blocks) {
    if (blocks.empty()) {
        return {};
    }
    PointerSearch search(blocks);
    for (std::size_t index = 0; index < blocks.size(); ++index) {
        if (has_active_within(blocks[index]->start, blocks[index]->bytes)) {
            search.reach(index);
        }
    }
    const AllBlocks all = all_blocks();
    const std::span<const Block> new_blocks = all.blocks.subspan(all.boot_count);
    const bool are_new = blocks.front() >= new_blocks.data();
    const auto scan = [&](Bytes memory) { search.scan_roots(memory); };
    for (const Image& image : machine().images()) {
        if (image.owner == Owner::core) {
            are_new ? machine().visit_changes(image.data.data(), scan) : scan(image.data);
        }
    }
    for (const Block& block : are_new ? new_blocks : all.blocks) {
        if (!block.freed) {
            scan({block.start, block.bytes});
        }
    }
    if (are_new) {
        machine().visit_changes(machine().heap.base(), scan);
    }
    return std::move(search).finish();
}

}  // namespace verbsim::check
