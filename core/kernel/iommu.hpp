// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/abi/dma.h"
#include "core/base/call.hpp"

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

/// For a device that is given kernel pointers: reports DMA to memory that was mapped and no longer is. Unless
/// `hardware` is null, the memory must also be mapped for that device, in a direction that allows the access.
void check_pointer(const device* hardware, const void* address, std::size_t bytes, Access::Way way, Call call);

/// Makes unmapping the range a finding. 0, after a finding, if it is not mapped.
std::uint64_t claim(const Access& access);
/// Does nothing for one that has ended.
void release_claim(std::uint64_t claim);
void release_claims(const device& owner);

}  // namespace verbsim::kernel::iommu
