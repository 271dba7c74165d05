// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/kernel/memory/simulated_memory.hpp"

#include <algorithm>
#include <cstring>

#include "core/abi/slab.h"
#include "core/base/guard.hpp"
#include "core/check/report.hpp"

namespace verbsim::kernel {
namespace {

/// What a process leaves mapped is no module's leak.
[[gnu::noinline]] Call call_of_process() {
    return caller("verbsim_user_map");
}

}  // namespace

std::uintptr_t SimulatedMemory::reserve(std::size_t bytes) {
    const Guard guard(guard_);
    // An unmapped page follows each.
    return std::exchange(next_address_, next_address_ + ((bytes + page_size - 1) / page_size + 1) * page_size);
}

std::uintptr_t SimulatedMemory::map(std::size_t bytes, bool writable) {
    constexpr std::size_t most_bytes = std::size_t{256} << 20U;
    if (bytes == 0 || bytes > most_bytes) {
        return 0;
    }
    Region region{.writable = writable};
    for (std::size_t offset = 0; offset < bytes; offset += page_size) {
        region.pages.push_back(allocate_pages(GFP_KERNEL | __GFP_ZERO, 0, call_of_process()));
    }
    const std::uintptr_t address = reserve(bytes);
    const Guard guard(guard_);
    regions_.emplace(address, std::move(region));
    return address;
}

void SimulatedMemory::unmap(std::uintptr_t address, Call call) {
    Guard guard(guard_);
    const auto region = regions_.extract(address);
    guard.unlock();
    if (region.empty()) {
        check::report(Kind::warning, "verbsim_user_unmap() is given an address that starts no buffer.", call);
    } else {
        for (page* frame : region.mapped().pages) {
            release_page(frame, call);
        }
    }
    guard.lock();
}

void SimulatedMemory::unmap_all(Call call) {
    while (!regions_.empty()) {
        unmap(regions_.begin()->first, call);
    }
}

page* SimulatedMemory::page_at(std::uintptr_t address, bool for_writing) const {
    auto entry = regions_.upper_bound(address);
    if (entry == regions_.begin()) {
        return nullptr;
    }
    const auto& [start, region] = *--entry;
    const std::size_t index = (address - start) >> page_shift;
    return index < region.pages.size() && (region.writable || !for_writing) ? region.pages[index] : nullptr;
}

template <class Copy>
std::size_t SimulatedMemory::each_piece(std::uintptr_t address, std::size_t total, bool for_writing, Copy copy) {
    const Guard guard(guard_);
    std::size_t done = 0;
    while (done < total) {
        const page* frame = page_at(address + done, for_writing);
        if (frame == nullptr) {
            break;
        }
        const std::size_t offset = (address + done) % page_size;
        const std::size_t bytes = std::min(total - done, page_size - offset);
        copy(bytes_of(frame) + offset, done, bytes);
        done += bytes;
    }
    return done;
}

std::size_t SimulatedMemory::read(std::uintptr_t address, std::span<std::byte> into) {
    return each_piece(address, into.size(), false, [&](std::byte* user, std::size_t done, std::size_t bytes) {
        std::memcpy(&into[done], user, bytes);
    });
}

std::size_t SimulatedMemory::write(std::uintptr_t address, std::span<const std::byte> from) {
    return each_piece(address, from.size(), true, [&](std::byte* user, std::size_t done, std::size_t bytes) {
        std::memcpy(user, &from[done], bytes);
    });
}

page* SimulatedMemory::hold(std::uintptr_t address, bool for_writing) {
    const Guard guard(guard_);
    page* frame = page_at(address, for_writing);
    if (frame != nullptr) {
        hold_page(frame);
    }
    return frame;
}

}  // namespace verbsim::kernel
