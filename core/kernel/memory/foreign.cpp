// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/kernel/memory/foreign.hpp"

#include <fmt/core.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "core/base/arena_containers.hpp"
#include "core/base/guard.hpp"
#include "core/check/memory/uninitialised.hpp"
#include "core/check/report.hpp"
#include "core/engine/detour.hpp"

namespace verbsim::kernel {
namespace {

using check::Access;

constexpr unsigned window_shift = 24;
constexpr std::size_t window_bytes = std::size_t{1} << window_shift;
/// An unused window lies between any two, so that no range runs from one process into another.
constexpr unsigned window_stride_shift = window_shift + 1;
constexpr std::uint32_t most_windows = 1U << (foreign_shift - window_stride_shift);
constexpr std::byte freed_poison{0x6b};

using PageBytes = std::array<std::byte, page_size>;

/// An aligned 16 MiB of a process, for as long as any page of it is held.
struct ForeignWindow {
    ForeignMemory* memory;
    std::uintptr_t start;
    std::size_t held = 0;
    std::array<std::uint32_t, window_bytes / page_size> references{};
};

struct BouncePage {
    /// Guards `known`, and is held while the process's page is read or written.
    unsigned guard = 0;
    /// Under `ForeignPages::guard`.
    int users = 0;
    const page* frame = nullptr;
    /// What the process's page held when it was last read or written.
    PageBytes known{};
    std::array<std::byte, 2 * page_size> room{};

    std::byte* bytes() { return room.data() + (page_size - offset_in_page(room.data())) % page_size; }
};

struct ForeignPages {
    unsigned guard = 0;
    arena::HashMap<std::uint32_t, ForeignWindow*> windows;
    arena::Map<std::pair<ForeignMemory*, std::uintptr_t>, std::uint32_t> numbers;
    /// Numbers come round again as late as can be, so that a stale address reaches nothing.
    std::uint32_t next_number = 0;
    /// As many as were ever in use at once.
    arena::Vector<BouncePage*> bounce_pages;
};

std::uint32_t window_number(const void* address) {
    return (reinterpret_cast<std::uintptr_t>(address) >> window_stride_shift) % most_windows;
}

const std::byte* window_start(std::uint32_t number) {
    return reinterpret_cast<const std::byte*>(foreign_base | std::uintptr_t{number} << window_stride_shift);
}

/// A Linux tree finds a `struct page` by arithmetic, so a window's are far beyond those of the heap.
void set_struct_pages(std::uint32_t number, bool present) {
    constexpr std::size_t bytes = window_bytes / page_size * sizeof(page);
    if (!machine().has_pages) {
        return;
    }
    std::byte* first =
        machine().pages.base() + machine().heap.offset_of(window_start(number)) / page_size * sizeof(page);
    if (!present) {
        munmap(first, bytes);
    } else if (mmap(first, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) !=
               first) {
        machine().sink.on_arena_full();
    }
}

std::size_t window_offset(const void* address) {
    return reinterpret_cast<std::uintptr_t>(address) % (std::size_t{1} << window_stride_shift);
}

/// The process and its address behind a foreign range, with a reference for as long as this lives.
class ForeignRange {
public:
    ForeignRange(const void* physical, std::size_t bytes) {
        auto& pages = arena::part<ForeignPages>();
        const std::size_t offset = window_offset(physical);
        const Guard guard(pages.guard);
        const auto found = pages.windows.find(window_number(physical));
        if (found == pages.windows.end() || offset >= window_bytes || bytes > window_bytes - offset) {
            return;
        }
        const ForeignWindow& window = *found->second;
        const auto* end = window.references.data() + (offset + bytes + page_size - 1) / page_size;
        if (std::find(window.references.data() + offset / page_size, end, 0U) == end) {
            memory = window.memory;
            memory->get();
            address = window.start + offset;
        }
    }
    ForeignRange(const ForeignRange&) = delete;
    ForeignRange& operator=(const ForeignRange&) = delete;
    ~ForeignRange() {
        if (memory != nullptr) {
            memory->put();
        }
    }

    /// Null unless every page of the range is held.
    ForeignMemory* memory = nullptr;
    std::uintptr_t address = 0;
};

[[gnu::cold]] void report_unpinned(Call call) {
    check::report(Kind::use_after_free,
                  fmt::format("A process's page that is not pinned is reached ({}).", call.function), call);
}

std::uint64_t word_at(const std::byte* bytes) {
    std::uint64_t word = 0;
    std::memcpy(&word, bytes, sizeof(word));
    return word;
}

/// Calls `visit(offset, bytes)` for each run of bytes in which two pages differ, lowest first.
template <class Visit>
void each_difference(const std::byte* one, const std::byte* other, Visit visit) {
    constexpr std::size_t word = sizeof(std::uint64_t);
    constexpr std::uint64_t low_bits = 0x0101'0101'0101'0101;
    const auto all_differ = [&](std::size_t at) {
        const std::uint64_t difference = word_at(one + at) ^ word_at(other + at);
        return ((difference - low_bits) & ~difference & low_bits << 7U) == 0;
    };
    for (std::size_t at = 0; at < page_size;) {
        while (at + word <= page_size && word_at(one + at) == word_at(other + at)) {
            at += word;
        }
        while (at < page_size && one[at] == other[at]) {
            ++at;
        }
        const std::size_t start = at;
        while (at + word <= page_size && all_differ(at)) {
            at += word;
        }
        while (at < page_size && one[at] != other[at]) {
            ++at;
        }
        if (at != start) {
            visit(start, at - start);
        }
    }
}

BouncePage& claim_bounce_page(const page* frame) {
    auto& pages = arena::part<ForeignPages>();
    const Guard guard(pages.guard);
    auto& all = pages.bounce_pages;
    auto found = std::find_if(all.begin(), all.end(), [frame](const BouncePage* one) { return one->frame == frame; });
    if (found == all.end()) {
        found = std::find_if(all.begin(), all.end(), [](const BouncePage* one) { return one->users == 0; });
    }
    BouncePage& bounce = found != all.end() ? **found : *all.emplace_back(arena::create<BouncePage>());
    bounce.frame = frame;
    ++bounce.users;
    return bounce;
}

}  // namespace

page* hold_foreign_page(ForeignMemory& memory, std::uintptr_t address, bool* afresh) {
    auto& pages = arena::part<ForeignPages>();
    const std::size_t offset = address % window_bytes;
    const Guard guard(pages.guard);
    arena::part<engine::PageCopier>() = {
        [](const void* start, Call call) { return map_foreign_page(page_of(start), call); }, unmap_foreign_page};
    const auto [entry, added] = pages.numbers.try_emplace({&memory, address - offset});
    if (added) {
        if (pages.windows.size() == most_windows) {
            machine().sink.on_arena_full();
        }
        do {
            entry->second = pages.next_number++ % most_windows;
        } while (pages.windows.contains(entry->second));
        memory.get();
        set_struct_pages(entry->second, true);
        pages.windows[entry->second] = arena::create<ForeignWindow>(&memory, address - offset);
    }
    ForeignWindow& window = *pages.windows[entry->second];
    ++window.held;
    if (const bool is_first = window.references[offset / page_size]++ == 0; afresh != nullptr) {
        *afresh = is_first;
    }
    return page_of(window_start(entry->second) + offset);
}

bool change_foreign_references(const page* frame, int change) {
    auto& pages = arena::part<ForeignPages>();
    const std::size_t offset = window_offset(bytes_of(frame));
    ForeignMemory* memory = nullptr;
    std::uintptr_t address = 0;
    {
        const Guard guard(pages.guard);
        const auto found = pages.windows.find(window_number(bytes_of(frame)));
        if (found == pages.windows.end() || offset >= window_bytes ||
            found->second->references[offset / page_size] == 0) {
            return false;
        }
        ForeignWindow* window = found->second;
        window->held += change;
        if ((window->references[offset / page_size] += change) != 0) {
            return true;
        }
        memory = window->memory;
        address = window->start + offset;
        if (window->held != 0) {
            memory->get();
        } else {
            set_struct_pages(found->first, false);
            pages.windows.erase(found);
            pages.numbers.erase({memory, window->start});
            arena::destroy(window);
        }
    }
    memory->forget(address);
    memory->put();
    return true;
}

bool copy_physical(void* address, std::span<std::byte> buffer, Access access, Call call) {
    if (buffer.empty()) {
        return true;
    }
    if (is_foreign(address)) {
        const ForeignRange range(address, buffer.size());
        if (range.memory == nullptr) {
            report_unpinned(call);
        } else if (access == Access::write) {
            range.memory->store(range.address, buffer);
            return true;
        } else if (range.memory->fetch(range.address, buffer)) {
            return true;
        } else {
            std::fill(buffer.begin(), buffer.end(), std::byte{});
            return false;
        }
    } else if (check::use(address, buffer.size(), access, call)) {
        const bool writes = access == Access::write;
        if (writes) {
            check::note_store(address, buffer.size());
        }
        std::memmove(writes ? address : buffer.data(), writes ? buffer.data() : address, buffer.size());
        return true;
    }
    if (access == Access::read) {
        std::fill(buffer.begin(), buffer.end(), freed_poison);
    }
    return true;
}

void move_physical(void* to, const void* from, std::size_t bytes, Call call) {
    auto* source = static_cast<std::byte*>(const_cast<void*>(from));
    auto* target = static_cast<std::byte*>(to);
    if (!is_foreign(from)) {
        copy_physical(target, {source, bytes}, Access::write, call);
    } else if (!is_foreign(to)) {
        copy_physical(source, {target, bytes}, Access::read, call);
    } else {
        arena::Vector<std::byte> between(std::min(bytes, window_bytes));
        copy_physical(source, between, Access::read, call);
        copy_physical(target, between, Access::write, call);
    }
}

std::byte* map_foreign_page(const page* frame, Call call) {
    BouncePage& bounce = claim_bounce_page(frame);
    const Guard guard(bounce.guard);
    PageBytes fresh;
    copy_physical(bytes_of(frame), fresh, Access::read, call);
    // Another user may be writing to the copy, so only what the process has changed is brought in.
    each_difference(fresh.data(), bounce.known.data(), [&](std::size_t offset, std::size_t bytes) {
        std::memcpy(bounce.bytes() + offset, &fresh[offset], bytes);
    });
    bounce.known = fresh;
    return bounce.bytes();
}

void unmap_foreign_page(const void* address) {
    auto* pages = arena::part_if_started<ForeignPages>();
    if (pages == nullptr) {
        return;
    }
    Guard all(pages->guard);
    const auto found = std::find_if(pages->bounce_pages.begin(), pages->bounce_pages.end(), [&](BouncePage* one) {
        return one->users != 0 && (page_of(one->bytes()) == page_of(address) || one->frame == page_of(address));
    });
    if (found == pages->bounce_pages.end()) {
        return;
    }
    BouncePage& bounce = **found;
    all.unlock();
    {
        const Guard guard(bounce.guard);
        PageBytes now;
        std::memcpy(now.data(), bounce.bytes(), page_size);
        std::array<ForeignMemory::Extent, page_size / 2> changes;
        std::size_t count = 0;
        each_difference(now.data(), bounce.known.data(), [&](std::size_t offset, std::size_t bytes) {
            changes[count++] = {static_cast<std::uint16_t>(offset), static_cast<std::uint16_t>(bytes)};
        });
        if (count != 0) {
            if (const ForeignRange range(bytes_of(bounce.frame), page_size); range.memory != nullptr) {
                range.memory->store_parts(range.address, now.data(), {changes.data(), count});
            }
            bounce.known = now;
        }
    }
    all.lock();
    --bounce.users;
}

}  // namespace verbsim::kernel
