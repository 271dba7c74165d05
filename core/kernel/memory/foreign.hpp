// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <atomic>
#include <span>

#include "core/base/foreign_address.hpp"
#include "core/check/memory.hpp"
#include "core/kernel/memory/page.hpp"

/// Pinned pages of a real process. Such a page has a `struct page` and a physical address like any other, but no
/// pointer leads to its bytes: they are reached by `copy_physical`, or through the bounce page that `kmap_local_page`
/// gives, and to which the engine sends a plain access. Pages that are neighbours to the process are so here too,
/// within 16 MiB. Nothing here is a switch point.
namespace verbsim::kernel {

/// A real process's address space. It stays valid, and only fails, after the process has gone.
class ForeignMemory {
public:
    /// Some bytes of a page.
    struct Extent {
        std::uint16_t offset;
        std::uint16_t bytes;
    };

    /// These say false if any byte is out of reach. They may be called under a Guard.
    virtual bool fetch(std::uintptr_t address, std::span<std::byte> into) = 0;
    virtual bool store(std::uintptr_t address, std::span<const std::byte> from) = 0;
    /// Stores only `extents` of the page at `address`, in their order.
    virtual bool store_parts(std::uintptr_t address, const std::byte* page_bytes, std::span<const Extent> extents) = 0;
    /// Nobody holds the page at `address` any more. It comes once for each time that it was held afresh.
    virtual void forget(std::uintptr_t /*address*/) {}

    /// It starts with one reference.
    void get() { ++references_; }
    void put() {
        if (--references_ == 0) {
            destroy();
        }
    }

protected:
    ~ForeignMemory() = default;

    /// May be called under a Guard.
    virtual void destroy() = 0;

private:
    std::atomic<int> references_ = 1;
};

/// The page at the process's `address`, with a reference for `release_page`. `afresh` is told whether it had no other.
page* hold_foreign_page(ForeignMemory& memory, std::uintptr_t address, bool* afresh = nullptr);
/// `hold_page` and `release_page` for a foreign page. False if nobody holds it.
bool change_foreign_references(const page* frame, int change);

/// Moves `buffer` to or from memory as a device does, with one system call however many foreign pages the range has.
/// `access` is what happens to the memory at `address`, which may also be the kernel's own.
///
/// Memory that has been freed or unpinned is a finding, and reads as poison. False only for a read from a process that
/// has been killed, which gives zeroes. A write to such a process is lost.
bool copy_physical(void* address, std::span<std::byte> buffer, check::Access access, Call call);
/// `memmove`, where one side or both may be foreign.
void move_physical(void* to, const void* from, std::size_t bytes, Call call);

/// A copy of a foreign page, shared by all who have it mapped at once.
std::byte* map_foreign_page(const page* frame, Call call);
/// Writes back the bytes that changed, lowest first. Does nothing unless `address` is in a copy or its page.
void unmap_foreign_page(const void* address);

}  // namespace verbsim::kernel
