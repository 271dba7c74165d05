// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "core/abi/rdma/verbs.h"
#include "core/check/memory.hpp"
#include "core/kernel/iommu.hpp"
#include "drivers/transport/table.hpp"

/// Memory regions, windows and their keys: every byte that an adapter moves passes the checks here.
namespace verbsim::drivers::transport {

/// A key is a number in the table, and then so many bits that are the consumer's.
inline constexpr unsigned key_byte_bits = 8;
inline constexpr unsigned remote_rights = IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_WRITE | IB_ACCESS_REMOTE_ATOMIC |
                                          IB_ACCESS_FLUSH_GLOBAL | IB_ACCESS_FLUSH_PERSISTENT;

/// What the addresses behind a region mean: the kernel's pointers, a client's memory, or a bus.
struct AddressSpace {
    /// Moves `buffer` to or from `address`; `access` is what happens to the memory there. False if that is out of
    /// reach. It runs under the adapter's Guard.
    bool (*copy)(void* context, std::uint64_t address, std::span<std::byte> buffer, check::Access access, Call call);
    void* context = nullptr;
    /// If set, gives the physical address of the bytes, which may be in a real process. Null if they are out of reach.
    std::byte* (*reach)(void* context, std::uint64_t address, std::size_t bytes, check::Access access,
                        Call call) = nullptr;
};

/// The memory checker sees each access. Name its Call "DMA ...", and a finding tells of a read or a write. Addresses
/// are those of `bus`, or without one pointers.
AddressSpace kernel_memory(kernel::iommu::Translator* bus = nullptr);

/// Where a region's bytes are. Without `pages` they are contiguous from `start`; with them, `start` is the offset of
/// the first byte in the first page.
struct Layout {
    std::uint64_t iova = 0;
    std::uint64_t length = 0;
    std::uint64_t start = 0;
    std::uint64_t page_bytes = 0;
    arena::Vector<std::uint64_t> pages;

    [[nodiscard]] bool contains(std::uint64_t first, std::uint64_t bytes) const {
        return first >= iova && bytes <= length && first - iova <= length - bytes;
    }
};

struct Region {
    enum class Kind : std::uint8_t { fixed, fast, window_type_1, window_type_2 };

    Kind kind = Kind::fixed;
    /// Keys open it only while it is valid.
    bool valid = false;
    /// Its number in the table, and below it the consumer's byte. It is both lkey and rkey.
    std::uint32_t key = 0;
    const void* domain = nullptr;
    /// Bits of `ib_access_flags`.
    unsigned access = 0;
    Layout layout;
    AddressSpace space = kernel_memory();
    /// What made it valid: a finding about a peer's access points here.
    Call call;

    /// How many windows are bound to it.
    std::uint32_t windows = 0;
    /// What a window is bound to; its `layout.start` is an iova there.
    Region* parent = nullptr;
    /// The only QP through which a type 2 window works.
    std::uint32_t qpn = 0;
    /// It can be invalidated although it is fixed, as on iWARP.
    bool revocable = false;

    [[nodiscard]] bool is_window() const { return kind == Kind::window_type_1 || kind == Kind::window_type_2; }
};

/// The QP on whose behalf a key is used.
struct Accessor {
    const void* domain;
    std::uint32_t qpn;
};

struct Binding {
    std::uint32_t window_key = 0;
    std::uint32_t new_key = 0;
    std::uint32_t region_key = 0;
    std::uint64_t address = 0;
    std::uint64_t length = 0;
    unsigned access = 0;
};

/// Bytes that follow one another in an address space.
struct Extent {
    const AddressSpace* space;
    std::uint64_t address;
    std::uint64_t bytes;
};

/// The first such bytes of a range that `Keys::open` has allowed; empty beyond a region's pages.
inline Extent locate(const Region& opened, std::uint64_t iova, std::uint64_t length) {
    const Region& region = opened.parent != nullptr ? *opened.parent : opened;
    if (opened.parent != nullptr) {
        iova = opened.layout.start + (iova - opened.layout.iova);
    }
    const Layout& layout = region.layout;
    const std::uint64_t position = layout.start + (iova - layout.iova);
    if (layout.pages.empty()) {
        return {&region.space, position, length};
    }
    std::uint64_t page = position / layout.page_bytes;
    const std::uint64_t offset = position % layout.page_bytes;
    if (page >= layout.pages.size()) {
        return {&region.space, 0, 0};
    }
    const std::uint64_t address = layout.pages[page] + offset;
    std::uint64_t bytes = layout.page_bytes - offset;
    while (bytes < length && ++page < layout.pages.size() && layout.pages[page] == address + bytes) {
        bytes += layout.page_bytes;
    }
    return {&region.space, address, std::min(length, bytes)};
}

/// Moves bytes at `iova` in a region that `Keys::open` gave for that range.
bool copy(const Region& region, std::uint64_t iova, std::span<std::byte> buffer, check::Access access, Call call);

/// An adapter's regions and windows. Use it under the adapter's Guard.
class Keys {
public:
    /// Gives it its key.
    Region& create(Region region);
    /// False, and nothing happens, while windows are bound to it.
    bool destroy(Region& region);

    /// The region or window, if `key` grants every one of `rights`, over the range. An lkey opens no window.
    [[nodiscard]] const Region* open(Accessor accessor, std::uint32_t key, unsigned rights) const;
    [[nodiscard]] const Region* open(Accessor accessor, std::uint32_t key, std::uint64_t iova, std::uint64_t length,
                                     unsigned rights) const;

    /// The region that has that key, or had it but for its lowest byte; or null.
    [[nodiscard]] const Region* any_with(std::uint32_t key) const { return regions_.find(key >> key_byte_bits); }

    /// Whether every element of a scatter list is open.
    [[nodiscard]] bool covers(Accessor accessor, std::span<const ib_sge> list, unsigned rights) const;
    /// Move bytes from and to a list, starting `offset` bytes into it. False for a protection error.
    bool gather(Accessor accessor, std::span<const ib_sge> list, std::uint64_t offset, std::span<std::byte> bytes,
                Call call) const;
    bool scatter(Accessor accessor, std::span<const ib_sge> list, std::uint64_t offset,
                 std::span<const std::byte> bytes, Call call) const;

    // The memory management operations. Each says false if the rules forbid it.
    bool register_fast(Accessor accessor, std::uint32_t key, unsigned access, Layout&& layout, Call call);
    bool invalidate(Accessor accessor, std::uint32_t key);
    bool bind(Accessor accessor, const Binding& binding, Call call);

private:
    [[nodiscard]] Region* find(Accessor accessor, std::uint32_t key) const;
    bool copy_list(Accessor accessor, std::span<const ib_sge> list, std::uint64_t offset, std::span<std::byte> bytes,
                   check::Access access, Call call) const;

    Table<Region> regions_{1};
};

/// `copy` only reads the buffer when it writes memory.
inline std::span<std::byte> as_source(std::span<const std::byte> bytes) {
    return {const_cast<std::byte*>(bytes.data()), bytes.size()};
}

// Every message needs these, so they are inline.

inline Region* Keys::find(Accessor accessor, std::uint32_t key) const {
    Region* region = regions_.find(key >> key_byte_bits);
    if (region == nullptr || region->domain != accessor.domain ||
        (region->kind == Region::Kind::window_type_2 && region->valid && region->qpn != accessor.qpn)) {
        return nullptr;
    }
    return region;
}

inline const Region* Keys::open(Accessor accessor, std::uint32_t key, unsigned rights) const {
    const Region* region = find(accessor, key);
    if (region == nullptr || !region->valid || region->key != key || (region->access & rights) != rights ||
        (region->is_window() && (rights & remote_rights) == 0)) {
        return nullptr;
    }
    return region;
}

inline const Region* Keys::open(Accessor accessor, std::uint32_t key, std::uint64_t iova, std::uint64_t length,
                                unsigned rights) const {
    const Region* region = open(accessor, key, rights);
    return region != nullptr && region->layout.contains(iova, length) ? region : nullptr;
}

}  // namespace verbsim::drivers::transport
