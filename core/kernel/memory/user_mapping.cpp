// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/kernel/memory/user_mapping.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "core/base/arena_containers.hpp"
#include "core/base/descriptor.hpp"
#include "core/base/export.hpp"
#include "core/base/guard.hpp"
#include "core/check/lockdep.hpp"
#include "core/check/memory.hpp"
#include "core/check/memory/heap.hpp"
#include "core/kernel/bus/bus_addresses.hpp"
#include "core/kernel/errno.hpp"
#include "core/kernel/memory/mmap_lock.hpp"

namespace verbsim::kernel {

struct SharedRun {
    /// The kernel's pages, or `orphan` once it has freed them.
    std::byte* memory;
    std::size_t bytes;
    bool from_vmalloc_user;
    int descriptor = -1;
    /// One for the kernel, and one for each piece.
    int references = 1;
    arena::Vector<std::byte> orphan = {};
    /// After `move_into`: the memfd's inode, and where in it the run starts.
    std::pair<ino_t, std::uint64_t> place = {};
    /// For a part of a BAR, which has no `memory`: its physical address.
    std::uint64_t registers = 0;
};

namespace {

struct SharedRuns {
    /// Guards these, each run, and each mapping's pieces.
    unsigned guard = 0;
    bool with_host = false;
    arena::Map<const std::byte*, SharedRun*> by_start;
    arena::Map<std::pair<ino_t, std::uint64_t>, SharedRun*> by_place;
};

/// The process that gets the descriptor cannot shrink the file under the kernel's feet.
int move_into_memfd(std::byte* memory, std::size_t bytes, bool keep_contents) {
    const int descriptor = memfd_create("verbsim", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (descriptor < 0) {
        return -1;
    }
    if (ftruncate(descriptor, static_cast<off_t>(bytes)) == 0 &&
        fcntl(descriptor, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0 &&
        (!keep_contents || pwrite(descriptor, memory, bytes, 0) == static_cast<ssize_t>(bytes)) &&
        mmap(memory, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, descriptor, 0) != MAP_FAILED) {
        return descriptor;
    }
    close(descriptor);
    return -1;
}

SharedRun* add_run(SharedRuns& runs, std::byte* memory, std::size_t bytes, bool from_vmalloc_user) {
    const int descriptor = runs.with_host ? move_into_memfd(memory, bytes, !from_vmalloc_user) : -1;
    if (runs.with_host && descriptor < 0) {
        return nullptr;
    }
    return runs.by_start[memory] = arena::create<SharedRun>(memory, bytes, from_vmalloc_user, descriptor);
}

void clear_place(int descriptor, std::uint64_t offset, std::size_t bytes) {
    fallocate(descriptor, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, static_cast<off_t>(offset),
              static_cast<off_t>(bytes));
}

/// The kernel may be storing to the run meanwhile, so what changes in the old pages is carried over afterwards.
bool move_run(SharedRun& run, int descriptor, std::uint64_t offset) {
    void* old = mmap(nullptr, run.bytes, PROT_READ, MAP_SHARED, run.descriptor, static_cast<off_t>(run.place.second));
    if (old == MAP_FAILED) {
        return false;
    }
    const std::vector copied(run.memory, run.memory + run.bytes);
    const int own = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    const bool moved =
        pwrite(own, copied.data(), run.bytes, static_cast<off_t>(offset)) == static_cast<ssize_t>(run.bytes) &&
        mmap(run.memory, run.bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, own, static_cast<off_t>(offset)) !=
            MAP_FAILED;
    for (std::size_t at = 0; moved && at < run.bytes; ++at) {
        if (const std::byte now = static_cast<const std::byte*>(old)[at];
            now != copied[at] && run.memory[at] == copied[at]) {
            run.memory[at] = now;
        }
    }
    munmap(old, run.bytes);
    close(moved ? std::exchange(run.descriptor, own) : own);
    return moved;
}

/// Moves out the runs that are in the way. A driver gives an offset out again before the old pages have gone.
bool vacate_place(SharedRuns& runs, std::pair<ino_t, std::uint64_t> place, std::size_t bytes) {
    for (auto entry = runs.by_place.lower_bound({place.first, place.second + bytes});
         entry != runs.by_place.begin() && (--entry)->first.first == place.first &&
         entry->first.second + entry->second->bytes > place.second;
         entry = runs.by_place.erase(entry)) {
        SharedRun& other = *entry->second;
        if (other.memory != nullptr) {
            const Descriptor fresh(memfd_create("verbsim", MFD_CLOEXEC));
            if (other.references > 1 || !move_run(other, fresh.get(), 0)) {
                return false;
            }
        }
        other.place = {};
    }
    return true;
}

void put_run(SharedRun* run) {
    if (--run->references == 0) {
        if (run->place.first != 0) {
            arena::part<SharedRuns>().by_place.erase(run->place);
            clear_place(run->descriptor, run->place.second, run->bytes);
        }
        if (run->descriptor >= 0) {
            close(run->descriptor);
        }
        arena::destroy(run);
    }
}

/// The run that holds `memory`. If there is none, a new one, of `most_bytes` or up to the next.
SharedRun* run_at(SharedRuns& runs, std::byte* memory, std::size_t most_bytes) {
    const auto next = runs.by_start.upper_bound(memory);
    if (next != runs.by_start.begin()) {
        if (SharedRun* run = std::prev(next)->second; memory < run->memory + run->bytes) {
            return run;
        }
    }
    const std::size_t room = next != runs.by_start.end() ? static_cast<std::size_t>(next->first - memory) : SIZE_MAX;
    return add_run(runs, memory, std::min(most_bytes, room), false);
}

std::size_t vmalloc_user_bytes(const void* memory) {
    auto& runs = arena::part<SharedRuns>();
    const Guard guard(runs.guard);
    const auto found = runs.by_start.find(static_cast<const std::byte*>(memory));
    return found != runs.by_start.end() && found->second->from_vmalloc_user ? found->second->bytes : 0;
}

UserMapping& mapping_of(vm_area_struct* area) {
    return *static_cast<UserMapping*>(area);
}

}  // namespace

bool UserMapping::Piece::is_registers() const {
    return run->registers != 0;
}

int UserMapping::Piece::descriptor() const {
    return run->descriptor;
}

std::uint64_t UserMapping::Piece::file_offset() const {
    return run->place.second + run_offset;
}

UserMapping::UserMapping(std::uintptr_t start, std::size_t bytes, int protection, int flags, std::uint64_t offset_bytes)
    : vm_area_struct{} {
    static_assert(VM_READ == PROT_READ && VM_WRITE == PROT_WRITE && VM_EXEC == PROT_EXEC);
    vm_start = start;
    vm_end = start + bytes;
    vm_flags = (protection & (VM_READ | VM_WRITE | VM_EXEC)) | VM_MAYREAD | VM_MAYWRITE | VM_MAYEXEC |
               ((flags & MAP_SHARED) != 0 ? VM_SHARED | VM_MAYSHARE : 0);
    vm_pgoff = offset_bytes >> page_shift;
}

UserMapping::~UserMapping() {
    zap(vm_start, vm_end - vm_start);
}

void UserMapping::close() {
    if (vm_ops != nullptr && vm_ops->close != nullptr) {
        const MmapLockScope locked(vm_mm, caller("munmap"));
        vm_ops->close(this);
    }
}

std::uint64_t UserMapping::registers_at(std::uintptr_t address, std::size_t bytes) const {
    const Guard guard(arena::part<SharedRuns>().guard);
    for (const Piece& piece : pieces_) {
        const std::size_t offset = address - vm_start - piece.offset;
        if (piece.is_registers() && offset < piece.bytes && bytes <= piece.bytes - offset) {
            return piece.run->registers + piece.run_offset + offset;
        }
    }
    return 0;
}

template <class Copy>
std::size_t UserMapping::each_piece(std::uintptr_t address, std::size_t total, Copy copy) {
    if (address < vm_start || address >= vm_end) {
        return 0;
    }
    const std::size_t start = address - vm_start;
    const std::size_t end = start + std::min(total, vm_end - address);
    const Guard guard(arena::part<SharedRuns>().guard);
    for (const Piece& piece : pieces_) {
        const std::size_t first = std::max(start, piece.offset);
        const std::size_t last = std::min(end, piece.offset + piece.bytes);
        if (first < last && piece.run->memory != nullptr) {
            copy(piece.run->memory + piece.run_offset + (first - piece.offset), first - start, last - first);
        }
    }
    return end - start;
}

std::size_t UserMapping::read(std::uintptr_t address, std::span<std::byte> into) {
    if (const std::uint64_t registers = registers_at(address, into.size())) {
        pci::read_bar(registers, into);
        return into.size();
    }
    std::fill(into.begin(), into.end(), std::byte{});
    return each_piece(address, into.size(), [&](const std::byte* memory, std::size_t done, std::size_t bytes) {
        std::memcpy(&into[done], memory, bytes);
    });
}

std::size_t UserMapping::write(std::uintptr_t address, std::span<const std::byte> from) {
    if ((vm_flags & VM_WRITE) == 0) {
        return 0;
    }
    if (const std::uint64_t registers = registers_at(address, from.size())) {
        pci::write_bar(registers, from);
        return from.size();
    }
    return each_piece(address, from.size(), [&](std::byte* memory, std::size_t done, std::size_t bytes) {
        std::memcpy(memory, &from[done], bytes);
    });
}

int UserMapping::insert(std::uintptr_t address, std::byte* memory, std::size_t bytes) {
    if (address < vm_start || address > vm_end || bytes > vm_end - address) {
        return -EFAULT;
    }
    const auto physical = reinterpret_cast<std::uintptr_t>(memory);
    const bool is_registers = pci::is_in_bar(physical, bytes);
    if (address % page_size != 0 || !(is_registers || check::is_usable(memory, bytes))) {
        return -EINVAL;
    }
    std::size_t offset = address - vm_start;
    auto& runs = arena::part<SharedRuns>();
    const Guard guard(runs.guard);
    if (std::any_of(pieces_.begin(), pieces_.end(), [&](const Piece& piece) {
            return piece.offset < offset + bytes && offset < piece.offset + piece.bytes;
        })) {
        return -EBUSY;
    }
    if (is_registers) {
        pieces_.push_back({offset, bytes, arena::create<SharedRun>(nullptr, bytes, false), 0});
        pieces_.back().run->registers = physical;
        return 0;
    }
    while (bytes != 0) {
        SharedRun* run = run_at(runs, memory, bytes);
        if (run == nullptr) {
            return -ENOMEM;
        }
        const auto run_offset = static_cast<std::size_t>(memory - run->memory);
        const std::size_t length = std::min(bytes, run->bytes - run_offset);
        ++run->references;
        pieces_.push_back({offset, length, run, run_offset});
        offset += length;
        memory += length;
        bytes -= length;
    }
    return 0;
}

void UserMapping::zap(std::uintptr_t address, std::size_t bytes) {
    const std::size_t start = address - vm_start;
    const std::size_t end = start + bytes;
    const Guard guard(arena::part<SharedRuns>().guard);
    for (const Piece& piece : std::exchange(pieces_, {})) {
        const auto keep = [&](std::size_t first, std::size_t last) {
            if (first < last) {
                ++piece.run->references;
                pieces_.push_back({first, last - first, piece.run, piece.run_offset + (first - piece.offset)});
            }
        };
        keep(piece.offset, std::min(start, piece.offset + piece.bytes));
        keep(std::max(end, piece.offset), piece.offset + piece.bytes);
        put_run(piece.run);
    }
}

bool UserMapping::move_into(int descriptor, std::uint64_t offset) {
    struct stat status {};
    fstat(descriptor, &status);
    auto& runs = arena::part<SharedRuns>();
    const Guard guard(runs.guard);
    return std::all_of(pieces_.begin(), pieces_.end(), [&](const Piece& piece) {
        SharedRun& run = *piece.run;
        const std::pair place(status.st_ino, offset + piece.offset - piece.run_offset);
        if (run.place == place) {
            return true;
        }
        // One reference is the kernel's, and one is this piece's.
        if (piece.bytes != run.bytes || run.references > 2 || run.memory == nullptr ||
            !vacate_place(runs, place, run.bytes) || !move_run(run, descriptor, place.second)) {
            return false;
        }
        runs.by_place.erase(std::exchange(run.place, place));
        runs.by_place[place] = &run;
        return true;
    });
}

void UserMapping::visit_pieces(const std::function<void(const Piece&)>& visit) const {
    const Guard guard(arena::part<SharedRuns>().guard);
    std::for_each(pieces_.begin(), pieces_.end(), visit);
}

void share_with_host() {
    auto& runs = arena::part<SharedRuns>();
    const Guard guard(runs.guard);
    runs.with_host = true;
}

bool offer_to_users(void* memory, std::size_t bytes) {
    auto& runs = arena::part<SharedRuns>();
    const Guard guard(runs.guard);
    return add_run(runs, static_cast<std::byte*>(memory), bytes, true) != nullptr;
}

void withdraw_from_users(const void* memory, std::size_t bytes) {
    auto* runs = arena::part_if_started<SharedRuns>();
    if (runs == nullptr) {
        return;
    }
    const auto* start = static_cast<const std::byte*>(memory);
    const Guard guard(runs->guard);
    auto entry = runs->by_start.lower_bound(start);
    for (; entry != runs->by_start.end() && entry->first < start + bytes; entry = runs->by_start.erase(entry)) {
        SharedRun* run = entry->second;
        if (run->descriptor >= 0) {
            // Were the pages left shared, their next owner's data would be the process's to read.
            if (mmap(run->memory, run->bytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0) == MAP_FAILED) {
                machine().sink.on_arena_full();
            }
        } else if (run->references > 1) {
            run->orphan.assign(run->memory, run->memory + run->bytes);
        }
        run->memory = run->orphan.empty() ? nullptr : run->orphan.data();
        put_run(run);
    }
}

extern "C" {

int remap_vmalloc_range(vm_area_struct* area, void* memory, unsigned long page_offset) {
    const Call call = caller();
    check::might_sleep(call);
    check::use(memory, 1, check::Access::read, call);
    const std::size_t pages = vmalloc_user_bytes(memory) >> page_shift;
    const std::size_t bytes = area->vm_end - area->vm_start;
    if (page_offset > pages || bytes >> page_shift > pages - page_offset) {
        return -EINVAL;
    }
    area->vm_flags |= VM_MIXEDMAP | VM_DONTEXPAND | VM_DONTDUMP;
    return mapping_of(area).insert(area->vm_start, static_cast<std::byte*>(memory) + page_offset * page_size, bytes);
}

int remap_pfn_range(vm_area_struct* area, unsigned long address, unsigned long pfn, unsigned long size,
                    pgprot_t /*protection*/) {
    check::might_sleep(caller());
    area->vm_flags |= VM_IO | VM_PFNMAP | VM_DONTEXPAND | VM_DONTDUMP;
    return mapping_of(area).insert(address, reinterpret_cast<std::byte*>(pfn << page_shift),
                                   (size + page_size - 1) & ~(page_size - 1));
}

int vm_insert_page(vm_area_struct* area, unsigned long address, page* frame) {
    check::might_sleep(caller());
    area->vm_flags |= VM_MIXEDMAP;
    return mapping_of(area).insert(address, bytes_of(frame), page_size);
}

void zap_vma_ptes(vm_area_struct* area, unsigned long address, unsigned long size) {
    check::might_sleep(caller());
    if ((area->vm_flags & VM_PFNMAP) != 0 && address >= area->vm_start && address <= area->vm_end &&
        size <= area->vm_end - address) {
        mapping_of(area).zap(address, size);
    }
}

}  // extern "C"

VERBSIM_EXPORT(remap_vmalloc_range);
VERBSIM_EXPORT(remap_pfn_range);
VERBSIM_EXPORT(vm_insert_page);
VERBSIM_EXPORT(zap_vma_ptes);

}  // namespace verbsim::kernel
