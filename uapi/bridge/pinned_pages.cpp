// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "uapi/bridge/pinned_pages.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>

namespace verbsim::uapi::bridge {

using check::Access;
using kernel::page_size;

namespace {

constexpr std::uintptr_t generation = std::uintptr_t{1} << 47U;

std::uintptr_t address_in(std::uintptr_t key) {
    return key % generation;
}

/// Another address at which the process has that byte of a shared mapping, outside the range that is going; or 0.
std::uintptr_t other_view(std::span<const HostMapping> mappings, std::uintptr_t address, std::uintptr_t start,
                          std::uintptr_t end) {
    const HostMapping* own = mapping_at(mappings, address);
    if (own == nullptr || !own->shared) {
        return 0;
    }
    for (const HostMapping& other : mappings) {
        const std::uintptr_t view = other.start + (own->offset + (address - own->start) - other.offset);
        if (other.shared && other.writable && other.inode == own->inode && other.device == own->device &&
            view >= other.start && view < other.end && (view < start || view >= end)) {
            return view;
        }
    }
    return 0;
}

}  // namespace

PinnedPages::PinnedPages(int process_id, int thread, std::function<void(const std::string&)> tell)
    : space(process_id, thread), tell_(std::move(tell)) {}

page* PinnedPages::hold(std::uintptr_t address, std::shared_ptr<const UserStack> where) {
    address -= address % page_size;
    const std::unique_lock lock(mutex_);
    Page*& own = by_address_[address];
    for (std::uintptr_t key = address; own == nullptr; key += generation) {
        if (const auto [entry, added] = by_key_.try_emplace(key, Page{key, address}); added) {
            own = &entry->second;
        }
    }
    own->pinned_at = std::move(where);
    bool afresh = false;
    page* frame = kernel::hold_foreign_page(*this, own->key, &afresh);
    own->holds += afresh ? 1 : 0;
    return frame;
}

void PinnedPages::forget(std::uintptr_t key) {
    const std::unique_lock lock(mutex_);
    if (const auto found = by_key_.find(key); --found->second.holds == 0) {
        by_address_.erase(found->second.address);
        displaced_.erase(key);
        by_key_.erase(found);
    }
}

std::uintptr_t PinnedPages::first_from(std::uintptr_t start) {
    const std::shared_lock lock(mutex_);
    const auto found = by_address_.lower_bound(start);
    return found != by_address_.end() ? found->first : UINTPTR_MAX;
}

std::size_t PinnedPages::total_bytes() {
    const std::shared_lock lock(mutex_);
    return by_address_.size() * page_size;
}

std::vector<std::pair<PinnedPages::Page*, PageStore>> PinnedPages::save(std::uintptr_t start, std::uintptr_t end,
                                                                        Keep keep) {
    std::vector<std::pair<Page*, PageStore>> saved;
    const auto mappings = space.mappings();
    for (auto first = by_address_.lower_bound(start); first != by_address_.end() && first->first < end;) {
        const HostMapping* mapping = mapping_at(mappings, first->first);
        const std::uintptr_t limit = std::min(end, mapping != nullptr ? mapping->end : first->first + page_size);
        std::size_t bytes = 0;
        auto last = first;
        for (; last != by_address_.end() && last->first == first->first + bytes && last->first < limit; ++last) {
            bytes += page_size;
        }
        const bool shared = mapping != nullptr && mapping->shared;
        PageStore store;
        if (shared && (keep == Keep::all || keep == Keep::shared_pages)) {
            store = share_pages(space, *mapping, first->first, bytes);
        }
        if (store == nullptr && keep != Keep::shared_pages && !(shared && keep == Keep::private_pages)) {
            store = copy_pages(space, first->first, bytes);
        }
        for (std::size_t offset = 0; store != nullptr && first != last; ++first, offset += page_size) {
            Page* one = first->second;
            const bool has_store = one->stored != nullptr && keep != Keep::copies;
            saved.emplace_back(one, has_store ? one->stored : PageStore(store, store.get() + offset));
        }
        first = last;
    }
    return saved;
}

void PinnedPages::detach(const std::vector<std::pair<Page*, PageStore>>& saved,
                         const std::shared_ptr<const Unmapping>& by) {
    for (const auto& [one, store] : saved) {
        by_address_.erase(std::exchange(one->address, 0));
        displaced_.insert(one->key);
        one->stored = store;
        one->unmapped_by = by;
    }
}

void PinnedPages::unmap(std::uintptr_t start, std::uintptr_t end, const std::shared_ptr<const Unmapping>& by) {
    const std::unique_lock lock(mutex_);
    // Nothing else leads an ordinary user to shared memory that has no name and no descriptor.
    const auto mappings = space.mappings();
    for (auto entry = by_address_.lower_bound(start); entry != by_address_.end() && entry->first < end;) {
        Page* one = (entry++)->second;
        const std::uintptr_t view = other_view(mappings, one->address, start, end);
        if (view != 0 && by_address_.try_emplace(view, one).second) {
            by_address_.erase(std::exchange(one->address, view));
            displaced_.insert(one->key);
            one->unmapped_by = by;
        }
    }
    detach(save(start, end, Keep::all), by);
}

void PinnedPages::discard(std::uintptr_t start, std::uintptr_t end, bool removes,
                          const std::shared_ptr<const Unmapping>& by) {
    const std::unique_lock lock(mutex_);
    detach(save(start, end, removes ? Keep::copies : Keep::private_pages), by);
}

// The host lets us write to a private page whatever its protection, but not to a shared one.
void PinnedPages::protect(std::uintptr_t start, std::uintptr_t end) {
    const std::unique_lock lock(mutex_);
    for (const auto& [one, store] : save(start, end, Keep::shared_pages)) {
        displaced_.insert(one->key);
        one->stored = store;
    }
}

void PinnedPages::move(std::uintptr_t start, std::uintptr_t end, const std::shared_ptr<const Unmapping>& by,
                       const std::function<std::optional<std::uintptr_t>(const Match&)>& call) {
    const std::unique_lock lock(mutex_);
    const auto saved = save(start, end, Keep::all);
    const auto target = call([&](std::uintptr_t other) {
        std::array<std::byte, page_size> there{};
        std::array<std::byte, page_size> here{};
        return saved.empty() || (space.force(saved[0].first->address - start + other, there, Access::read) &&
                                 access_store(saved[0].second.get(), here, Access::read) && here == there);
    });
    if (!target) {
        detach(saved, by);
    } else if (*target != start) {
        for (const auto& [one, store] : saved) {
            by_address_.erase(std::exchange(one->address, one->address - start + *target));
            by_address_[one->address] = one;
            displaced_.insert(one->key);
            one->unmapped_by = by;
        }
    }
}

void PinnedPages::prepare_for_exit() {
    const std::unique_lock lock(mutex_);
    for (const auto& [one, store] : save(0, UINTPTR_MAX, Keep::all)) {
        one->last_copy = store;
    }
}

bool PinnedPages::is_in_place(std::uintptr_t key, std::size_t bytes) const {
    const auto next = displaced_.lower_bound(key - key % page_size);
    return next == displaced_.end() || *next >= key + bytes;
}

bool PinnedPages::access_page(const Page& page, std::size_t offset, std::span<const std::byte> bytes, Access access) {
    if (page.unmapped_by != nullptr) {
        note_if_stale(page);
    }
    if (page.stored != nullptr) {
        return access_store(page.stored.get() + offset, bytes, access);
    }
    if (space.force(page.address + offset, bytes, access)) {
        return true;
    }
    if (!space.is_alive()) {
        return page.last_copy != nullptr && access_store(page.last_copy.get() + offset, bytes, access);
    }
    if (const std::lock_guard lock(notes_mutex_); noted_places_.insert("").second) {
        tell_(fmt::format("DMA cannot reach the registered page at {:#x} of pid {}: the host refuses it", page.address,
                          space.pid));
    }
    return false;
}

bool PinnedPages::access(std::uintptr_t key, std::span<const std::byte> bytes, Access access) {
    const std::shared_lock lock(mutex_);
    if (is_in_place(key, bytes.size()) && space.force(address_in(key), bytes, access)) {
        return true;
    }
    bool reached = true;
    while (!bytes.empty()) {
        const std::size_t offset = key % page_size;
        const auto part = bytes.first(std::min(bytes.size(), page_size - offset));
        const auto found = by_key_.find(key - offset);
        reached = found != by_key_.end() && access_page(found->second, offset, part, access) && reached;
        key += part.size();
        bytes = bytes.subspan(part.size());
    }
    return reached;
}

bool PinnedPages::fetch(std::uintptr_t key, std::span<std::byte> into) {
    return access(key, into, Access::read);
}

bool PinnedPages::store(std::uintptr_t key, std::span<const std::byte> from) {
    return access(key, from, Access::write);
}

bool PinnedPages::store_parts(std::uintptr_t key, const std::byte* page_bytes, std::span<const Extent> extents) {
    constexpr std::size_t batch = 255;
    std::array<iovec, batch + 1> local;
    std::array<iovec, batch + 1> remote;
    for (const std::shared_lock lock(mutex_); !extents.empty() && is_in_place(key, page_size);) {
        const std::size_t count = std::min(extents.size(), batch);
        for (std::size_t index = 0; index < count; ++index) {
            const auto [offset, bytes] = extents[index];
            local[index + 1] = {const_cast<std::byte*>(page_bytes) + offset, bytes};
            remote[index + 1] = {reinterpret_cast<void*>(address_in(key) + offset), bytes};
        }
        if (!space.force({local.data(), count + 1}, {remote.data(), count + 1}, Access::write)) {
            break;
        }
        extents = extents.subspan(count);
    }
    return std::ranges::all_of(extents, [&](Extent extent) {
        return store(key + extent.offset, {page_bytes + extent.offset, extent.bytes});
    });
}

void PinnedPages::note_if_stale(const Page& page) {
    // Unwinding is slow, and a program that does this in a loop has been told.
    constexpr std::size_t most_regions = 16;
    const std::uintptr_t address = address_in(page.key);
    const std::lock_guard lock(notes_mutex_);
    if (std::byte byte{}; noted_.size() == most_regions || noted_.contains({page.pinned_at, page.unmapped_by}) ||
                          page.address == address || !space.force(address, {&byte, 1}, Access::read)) {
        return;
    }
    noted_.emplace(page.pinned_at, page.unmapped_by);
    const std::string places = fmt::format("\n  It was registered at:{}\n  It was unmapped by {}() at:{}",
                                           page.pinned_at->describe(space.thread()), page.unmapped_by->call,
                                           page.unmapped_by->stack.describe(space.thread()));
    if (noted_places_.insert(places).second) {
        std::string name = read_proc(space.thread(), "comm");
        name.erase(std::min(name.size(), name.find('\n')));
        tell_(
            fmt::format("note: DMA reaches a stale memory region of {} (pid {}). The address {:#x} now holds something "
                        "else, and the region still means the pages that were there.{}",
                        name, space.pid, address, places));
    }
}

}  // namespace verbsim::uapi::bridge
