// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "core/abi/dma.h"
#include "core/base/call.hpp"
#include "core/check/memory.hpp"

/// The DMA mappings as hardware meets them. Nothing here is a switch point.
namespace verbsim::kernel::iommu {

struct Access {
    enum class Way : std::uint8_t { read, write, claim };

    const device& owner;
    /// How many bits of an address it can drive.
    unsigned address_bits;
    dma_addr_t address;
    std::size_t bytes;
    Way way;
    /// "a send WQE". A claim keeps the pointer.
    const char* what;
    /// What the driver did to cause it.
    const Origin& cause;
};

/// The memory behind an access; null, after a finding, if it is not allowed.
std::byte* translate(const Access& access);

/// `translate` for a device that works on kernel buffers of any length. Use it under that device's Guard.
class Translator {
public:
    explicit Translator(const device& owner) : owner_(owner) {}

    std::byte* reach(dma_addr_t address, std::size_t bytes, check::Access access, Call call);

private:
    struct Cached {
        dma_addr_t address;
        std::size_t bytes;
        std::byte* buffer;
    };

    std::byte* look_up(dma_addr_t address, std::size_t bytes, check::Access access, Call call);

    const device& owner_;
    /// The mappings that it last read and wrote, if their syncs are not checked. They hold until anything is unmapped.
    std::array<std::array<Cached, 4>, 2> cached_{};
    std::uint64_t cached_at_unmaps_ = 0;
};

/// For a device that is given kernel pointers: reports DMA to memory that was mapped and no longer is.
void check_pointer(const void* address, Call call);

/// Makes unmapping the range a finding. 0, after a finding, if it is not mapped.
std::uint64_t claim(const Access& access);
/// Does nothing for one that has ended.
void release_claim(std::uint64_t claim);
void release_claims(const device& owner);

}  // namespace verbsim::kernel::iommu
