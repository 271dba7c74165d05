// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The filter's calls that change what a process's addresses mean. The host carries each out, after we have seen to the
// pinned pages and the areas of simulated files that it touches.
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/syscall.h>

#include <algorithm>
#include <chrono>
#include <thread>

#include "uapi/bridge/server.hpp"
#include "uapi/bridge/trap.hpp"

namespace verbsim::uapi::bridge {
namespace {

using namespace std::chrono_literals;
using kernel::page_size;

constexpr std::uintptr_t user_space_end = (std::uintptr_t{1} << 47U) - page_size;
/// MADV_GUARD_INSTALL, which older headers lack.
constexpr int advice_to_guard = 102;

std::uintptr_t whole_pages(std::uintptr_t bytes) {
    return (bytes + page_size - 1) & ~(page_size - 1);
}

struct Range {
    /// Empty if the host will refuse it.
    Range(std::uintptr_t address, std::uintptr_t bytes)
        : start(address),
          end(address % page_size == 0 && address <= user_space_end && bytes <= user_space_end - address
                  ? address + whole_pages(bytes)
                  : address) {}

    [[nodiscard]] bool has_pins(const Client& client) const { return client.pins.first_from(start) < end; }
    [[nodiscard]] bool matters_to(Client& client) const {
        return start != end && (has_pins(client) || client.has_areas_in(start, end));
    }

    std::uintptr_t start;
    std::uintptr_t end;
};

std::shared_ptr<const PinnedPages::Unmapping> unmapping_by(Trap& trap, const char* call) {
    return std::make_shared<PinnedPages::Unmapping>(PinnedPages::Unmapping{call, *trap.stack()});
}

/// The parts of `after` that `before` does not cover.
std::vector<Range> added_ranges(std::span<const HostMapping> before, std::span<const HostMapping> after) {
    std::vector<Range> added;
    for (const HostMapping& mapping : after) {
        for (std::uintptr_t at = mapping.start; at < mapping.end;) {
            const auto next = std::ranges::upper_bound(before, at, {}, &HostMapping::end);
            const std::uintptr_t stop = next == before.end() ? mapping.end : std::clamp(next->start, at, mapping.end);
            if (stop != at && !added.empty() && added.back().end == at) {
                added.back().end = stop;
            } else if (stop != at) {
                added.emplace_back(at, stop - at);
            }
            at = next == before.end() ? mapping.end : next->end;
        }
    }
    return added;
}

bool sleeps_in_another_call(const Trap& trap) {
    const std::string state = read_proc(trap.thread(), "syscall");
    return !state.starts_with("running") && !state.starts_with(std::to_string(SYS_mremap) + ' ');
}

/// Lets the host carry out an `mremap` that may move. A filter never sees a result, so the process's mappings have to
/// show where the range went.
std::optional<std::uintptr_t> follow_remap(Trap& trap, Client& client, const PinnedPages::Match& matches) {
    const Range old(trap.argument(0), trap.argument(1));
    const std::size_t bytes = whole_pages(trap.argument(2));
    const bool leaves_old = (trap.argument(3) & MREMAP_DONTUNMAP) != 0;
    const auto before = client.space.mappings();
    trap.answer(Trap::to_host);
    for (const auto deadline = std::chrono::steady_clock::now() + 2s;; std::this_thread::sleep_for(50us)) {
        const bool is_over = sleeps_in_another_call(trap) || std::chrono::steady_clock::now() > deadline;
        const auto after = client.space.mappings();
        const bool has_left = mapping_at(after, old.start) == nullptr;
        if ((trap.argument(3) & MREMAP_FIXED) != 0 && (has_left || is_over)) {
            return has_left || leaves_old ? trap.argument(4) : old.start;
        }
        for (const Range& range : added_ranges(before, after)) {
            const std::size_t room = range.end - range.start;
            if (!has_left && !leaves_old && range.start == old.end && range.end >= old.start + bytes) {
                return old.start;
            }
            for (const std::uintptr_t start : {range.start, range.end - bytes}) {
                if (room >= bytes && ((room == bytes && (has_left || leaves_old)) || matches(start))) {
                    return start;
                }
            }
        }
        if (is_over) {
            return has_left ? std::nullopt : std::optional(old.start);
        }
    }
}

long remap(Trap& trap, Client& client) {
    const Range old(trap.argument(0), trap.argument(1));
    const std::size_t bytes = whole_pages(trap.argument(2));
    const std::uint64_t flags = trap.argument(3);
    const Range target(trap.argument(4), (flags & MREMAP_FIXED) != 0 ? bytes : 0);
    const bool is_placed = (flags & (MREMAP_FIXED | MREMAP_DONTUNMAP)) != 0;
    const bool refused = bytes == 0 || old.start % page_size != 0 || (is_placed && (flags & MREMAP_MAYMOVE) == 0) ||
                         (flags & ~std::uint64_t{MREMAP_MAYMOVE | MREMAP_FIXED | MREMAP_DONTUNMAP}) != 0 ||
                         ((flags & MREMAP_FIXED) != 0 &&
                          (target.start == target.end || (target.start < old.end && old.start < target.end))) ||
                         mapping_at(client.space.mappings(), old.start) == nullptr;
    if (refused) {
        return Trap::to_host;
    }
    const Range kept(old.start, std::min(bytes, old.end - old.start));
    vacate(trap, client, target.start, target.end - target.start, "mremap");
    vacate(trap, client, kept.end, old.end - kept.end, "mremap");
    if ((flags & MREMAP_MAYMOVE) == 0 || !(is_placed || bytes > old.end - old.start) || !kept.has_pins(client)) {
        return Trap::to_host;
    }
    client.pins.move(kept.start, kept.end, unmapping_by(trap, "mremap"),
                     [&](const PinnedPages::Match& matches) { return follow_remap(trap, client, matches); });
    return Trap::answered;
}

long advise(Trap& trap, Client& client, Range range) {
    // The host would drop the pages later, and Linux drops none that is pinned.
    if (trap.int_argument(2) == MADV_FREE) {
        return 0;
    }
    client.pins.discard(range.start, range.end, trap.int_argument(2) == MADV_REMOVE, unmapping_by(trap, "madvise"));
    return Trap::to_host;
}

long unmap_to_end_of(Trap& trap, Client& client, std::uintptr_t start, std::string_view path, const char* call) {
    const auto mappings = client.space.mappings();
    for (const HostMapping* mapping = mapping_at(mappings, start);
         mapping != nullptr && mapping->path.starts_with(path);) {
        vacate(trap, client, start, mapping->end - start, call);
        start = mapping->end;
        const HostMapping* next = mapping_at(mappings, start);
        mapping = next != nullptr && next->inode == mapping->inode ? next : nullptr;
    }
    return Trap::to_host;
}

/// Another process may keep its files open, and so its regions. Without a child that is too unlikely to copy much for.
long prepare_for_exit(Trap& trap, Client& client) {
    constexpr std::size_t most_bytes_to_copy = std::size_t{256} << 20U;
    if (client.pins.total_bytes() <= most_bytes_to_copy || trap.number() != SYS_exit_group ||
        !read_proc(client.pid, "task/" + std::to_string(client.pid) + "/children").empty()) {
        client.pins.prepare_for_exit();
    }
    return Trap::to_host;
}

using Change = std::function<long(Client&)>;

Change vacating(Trap& trap, Client& client, Range range, const char* call) {
    if (!range.matters_to(client)) {
        return nullptr;
    }
    return [&trap, range, call](Client& own) {
        vacate(trap, own, range.start, range.end - range.start, call);
        return Trap::to_host;
    };
}

/// With a descriptor that is not open, the call fails before it unmaps anything.
bool replaces_mapping(const Trap& trap) {
    return (trap.argument(3) & (MAP_FIXED | MAP_FIXED_NOREPLACE)) == MAP_FIXED && (trap.argument(3) & MAP_TYPE) != 0 &&
           trap.argument(5) % page_size == 0 &&
           ((trap.argument(3) & MAP_ANONYMOUS) != 0 ||
            !read_proc(trap.thread(), "fdinfo/" + std::to_string(trap.int_argument(4))).empty());
}

Change change_to(Trap& trap, Client& client) {
    // No heap is as large, and no other mapping as near to it.
    constexpr std::uintptr_t largest_heap = std::uintptr_t{1} << 40U;
    const Range range(trap.argument(0), trap.argument(1));
    const auto when = [](bool needed, Change change) { return needed ? std::move(change) : nullptr; };
    switch (trap.number()) {
        case SYS_munmap:
            return vacating(trap, client, range, "munmap");
        case SYS_mmap:
            return range.matters_to(client) && replaces_mapping(trap) ? vacating(trap, client, range, "mmap") : nullptr;
        case SYS_shmat: {
            shmid_ds segment{};
            const bool replaces =
                (trap.argument(2) & SHM_REMAP) != 0 && shmctl(trap.int_argument(0), IPC_STAT, &segment) == 0;
            return replaces ? vacating(trap, client, {trap.argument(1) & ~(page_size - 1), segment.shm_segsz}, "shmat")
                            : nullptr;
        }
        case SYS_mremap:
            return when(range.matters_to(client) || ((trap.argument(3) & MREMAP_FIXED) != 0 &&
                                                     Range(trap.argument(4), trap.argument(2)).matters_to(client)),
                        [&trap](Client& own) { return remap(trap, own); });
        case SYS_madvise: {
            constexpr std::array drops{MADV_DONTNEED, MADV_DONTNEED_LOCKED, MADV_FREE, MADV_REMOVE, advice_to_guard};
            return when(std::ranges::count(drops, trap.int_argument(2)) != 0 && range.has_pins(client),
                        [&trap, range](Client& own) { return advise(trap, own, range); });
        }
        case SYS_mprotect:
        case SYS_pkey_mprotect:
            return when(range.has_pins(client), [range](Client& own) {
                own.pins.protect(range.start, range.end);
                return Trap::to_host;
            });
        case SYS_brk: {
            const std::uintptr_t end = whole_pages(trap.argument(0));
            return when(client.pins.first_from(end) - end < largest_heap,
                        [&trap, end](Client& own) { return unmap_to_end_of(trap, own, end, "[heap]", "brk"); });
        }
        case SYS_shmdt:
            return when(client.pins.first_from(range.start) != UINTPTR_MAX, [&trap](Client& own) {
                return unmap_to_end_of(trap, own, trap.argument(0), "/SYSV", "shmdt");
            });
        default:
            if (client.pins.total_bytes() == 0 && trap.number() != SYS_exit_group) {
                trap.server().dismiss_if_idle(client);
            }
            return when(client.pins.total_bytes() != 0, [&trap](Client& own) { return prepare_for_exit(trap, own); });
    }
}

}  // namespace

void vacate(Trap& trap, Client& client, std::uintptr_t start, std::size_t bytes, const char* call) {
    const Range range(start, bytes);
    if (range.has_pins(client)) {
        client.pins.unmap(range.start, range.end, unmapping_by(trap, call));
    }
    if (range.start != range.end) {
        client.remove_areas(range.start, range.end);
    }
}

Trap::Work memory_call(Trap& trap) {
    constexpr std::array calls{SYS_munmap,        SYS_mmap, SYS_shmat, SYS_mremap, SYS_madvise,  SYS_mprotect,
                               SYS_pkey_mprotect, SYS_brk,  SYS_shmdt, SYS_execve, SYS_execveat, SYS_exit_group};
    const auto client =
        std::ranges::count(calls, trap.number()) != 0 ? trap.server().client_of(trap.thread()) : nullptr;
    Change change = client != nullptr ? change_to(trap, *client) : nullptr;
    if (!change) {
        return nullptr;
    }
    return [&trap, change = std::move(change)] {
        Client* own = trap.act_for_process();
        return own != nullptr ? change(*own) : Trap::to_host;
    };
}

}  // namespace verbsim::uapi::bridge
