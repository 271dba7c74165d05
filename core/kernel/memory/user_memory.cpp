// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/kernel/memory/user_memory.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "core/abi/services.h"
#include "core/base/arena_containers.hpp"
#include "core/base/export.hpp"
#include "core/base/guard.hpp"
#include "core/check/memory.hpp"
#include "core/check/memory/uninitialised.hpp"
#include "core/check/report.hpp"
#include "core/kernel/errno.hpp"
#include "core/kernel/faults.hpp"
#include "core/kernel/memory/foreign.hpp"
#include "core/kernel/memory/mmap_lock.hpp"
#include "core/kernel/memory/outstanding.hpp"
#include "core/kernel/memory/simulated_memory.hpp"
#include "core/kernel/sched/thread.hpp"

namespace verbsim::kernel {
namespace {

using check::Access;

struct Pins {
    unsigned guard = 0;
    arena::Map<page*, arena::Vector<Origin>> by_page;
};

UserMemory& user_memory() {
    const Thread* thread = current_thread_if_any();
    return thread != nullptr && thread->user_memory != nullptr ? *thread->user_memory : arena::part<SimulatedMemory>();
}

UserMemory& enter_user_memory(Call call) {
    might_fault(call);
    UserMemory& memory = user_memory();
    engine::switch_point(engine::Action::sweep, &memory, call);
    return memory;
}

/// A core that has an `mmap_lock` of its own comes here directly.
int pin_present_pages(std::uintptr_t start, std::span<page*> pages, bool for_writing, Call call) {
    UserMemory& memory = user_memory();
    engine::switch_point(engine::Action::sweep, &memory, call);
    const Origin origin = engine::origin_with_stack(call);
    auto& pins = arena::part<Pins>();
    int count = 0;
    const std::size_t present = memory.fault_in(start, pages.size(), for_writing);
    for (page*& slot : pages) {
        page* frame = static_cast<std::size_t>(count) < present ? memory.hold(start, for_writing) : nullptr;
        if (frame == nullptr) {
            return count != 0 ? count : -EFAULT;
        }
        const Guard guard(pins.guard);
        pins.by_page[frame].push_back(origin);
        slot = frame;
        start += page_size;
        ++count;
    }
    return count;
}

}  // namespace

void use_user_memory(UserMemory* memory) {
    current_thread().user_memory = memory;
}

int pin_pages(std::uintptr_t start, std::span<page*> pages, bool for_writing, Call call) {
    might_fault(call);
    return pin_present_pages(start, pages, for_writing, call);
}

void unpin_page(page* frame, Call call) {
    auto& pins = arena::part<Pins>();
    {
        const Guard guard(pins.guard);
        const auto entry = pins.by_page.find(frame);
        if (entry == pins.by_page.end()) {
            check::report(Kind::refcount, fmt::format("{}() is given a page that is not pinned.", call.function), call);
            return;
        }
        entry->second.pop_back();
        if (entry->second.empty()) {
            pins.by_page.erase(entry);
        }
    }
    release_page(frame, call);
}

void report_pin_leaks() {
    const Pins* pins = arena::part_if_started<Pins>();
    if (pins == nullptr) {
        return;
    }
    std::vector<Origin> origins;
    for (const auto& [frame, pinners] : pins->by_page) {
        origins.insert(origins.end(), pinners.begin(), pinners.end());
    }
    report_outstanding(std::move(origins), "user page", "pinned", "unpin_user_page() or ib_umem_release()");
}

extern "C" {

unsigned long copy_from_user(void* to, const void* from, unsigned long size) {
    const Call call = caller();
    UserMemory& memory = enter_user_memory(call);
    if (!check::module_access(to, size, Access::write, call)) {
        return size;
    }
    const std::span into(static_cast<std::byte*>(to), size);
    const auto rest = into.subspan(
        faults::strikes(faults::Type::user_copy, call) ? 0 : memory.read(reinterpret_cast<std::uintptr_t>(from), into));
    std::fill(rest.begin(), rest.end(), std::byte{});
    return rest.size();
}

unsigned long copy_to_user(void* to, const void* from, unsigned long size) {
    const Call call = caller();
    UserMemory& memory = enter_user_memory(call);
    if (!check::module_access(from, size, Access::read, call) || faults::strikes(faults::Type::user_copy, call)) {
        return size;
    }
    check::expect_initialised(from, size, "user space", engine::origin_of(call));
    return size - memory.write(reinterpret_cast<std::uintptr_t>(to), {static_cast<const std::byte*>(from), size});
}

unsigned long clear_user(void* to, unsigned long size) {
    static constexpr std::array<std::byte, 256> zeroes{};
    UserMemory& memory = enter_user_memory(caller());
    auto address = reinterpret_cast<std::uintptr_t>(to);
    while (const std::size_t done = memory.write(address, {zeroes.data(), std::min(size, zeroes.size())})) {
        address += done;
        size -= done;
    }
    return size;
}

int pin_user_pages_fast(unsigned long start, int count, unsigned flags, page** pages) {
    const Call call = caller();
    const auto length = static_cast<std::size_t>(count);
    if (count < 0 || !check::use(pages, length * sizeof(void*), Access::write, call)) {
        return -EINVAL;
    }
    return pin_pages(start, {pages, length}, (flags & FOLL_WRITE) != 0, call);
}

void unpin_user_page(page* frame) {
    unpin_page(frame, caller());
}

void unpin_user_pages(page** pages, unsigned long count) {
    const Call call = caller();
    check::use(pages, count * sizeof(void*), Access::read, call);
    for (page* frame : std::span(pages, count)) {
        unpin_page(frame, call);
    }
}

unsigned long verbsim_read_user(void* to, unsigned long from, unsigned long bytes) {
    const Call call = caller("copy_from_user");
    UserMemory& memory = user_memory();
    engine::switch_point(engine::Action::sweep, &memory, call);
    if (!check::use(to, bytes, Access::write, call) || faults::strikes(faults::Type::user_copy, call)) {
        return bytes;
    }
    check::note_store(to, bytes);
    return bytes - memory.read(from, {static_cast<std::byte*>(to), bytes});
}

unsigned long verbsim_write_user(unsigned long to, const void* from, unsigned long bytes) {
    const Call call = caller("copy_to_user");
    UserMemory& memory = user_memory();
    engine::switch_point(engine::Action::sweep, &memory, call);
    if (!check::use(from, bytes, Access::read, call) || faults::strikes(faults::Type::user_copy, call)) {
        return bytes;
    }
    check::expect_initialised(from, bytes, "user space", engine::origin_of(call));
    return bytes - memory.write(to, {static_cast<const std::byte*>(from), bytes});
}

int verbsim_pin_pages(unsigned long start, int count, int for_writing, unsigned long* pages) {
    arena::Vector<page*> frames(static_cast<std::size_t>(count));
    const int pinned = pin_present_pages(start, frames, for_writing != 0, caller("pin_user_pages_fast"));
    std::transform(frames.begin(), frames.begin() + std::max(pinned, 0), pages,
                   [](const page* frame) { return reinterpret_cast<std::uintptr_t>(bytes_of(frame)); });
    return pinned;
}

void verbsim_unpin_page(unsigned long page) {
    unpin_page(page_of(reinterpret_cast<const void*>(page)), caller("unpin_user_page"));
}

void verbsim_hold_page(unsigned long page) {
    hold_page(page_of(reinterpret_cast<const void*>(page)));
}

void verbsim_release_page(unsigned long page) {
    release_page(page_of(reinterpret_cast<const void*>(page)), caller("put_page"));
}

void* verbsim_map_page(unsigned long page) {
    auto* bytes = reinterpret_cast<void*>(page);
    return is_foreign(bytes) ? map_foreign_page(page_of(bytes), caller("kmap_local_page")) : bytes;
}

void verbsim_unmap_page(const void* address) {
    unmap_foreign_page(address);
}

unsigned long verbsim_user_map(size_t size, bool writable) {
    return arena::part<SimulatedMemory>().map(size, writable);
}

void verbsim_user_unmap(unsigned long address) {
    const Call call = caller();
    enter_user_memory(call);
    arena::part<SimulatedMemory>().unmap(address, call);
}

}  // extern "C"

VERBSIM_EXPORT(copy_from_user);
VERBSIM_EXPORT(copy_to_user);
VERBSIM_EXPORT(clear_user);
VERBSIM_EXPORT(pin_user_pages_fast);
VERBSIM_EXPORT(unpin_user_page);
VERBSIM_EXPORT(unpin_user_pages);
VERBSIM_EXPORT(verbsim_read_user);
VERBSIM_EXPORT(verbsim_write_user);
VERBSIM_EXPORT(verbsim_pin_pages);
VERBSIM_EXPORT(verbsim_unpin_page);
VERBSIM_EXPORT(verbsim_hold_page);
VERBSIM_EXPORT(verbsim_release_page);
VERBSIM_EXPORT(verbsim_map_page);
VERBSIM_EXPORT(verbsim_unmap_page);
VERBSIM_EXPORT(verbsim_user_map);
VERBSIM_EXPORT(verbsim_user_unmap);

}  // namespace verbsim::kernel
