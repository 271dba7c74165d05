// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/abi/dma.h"
#include "core/base/call.hpp"
#include "core/kernel/memory/page.hpp"

/// The record of DMA mappings, behind `dma_map_*` and `ib_dma_map_*`. Nothing here is a switch point.
namespace verbsim::kernel {

inline constexpr dma_addr_t dma_failed = ~dma_addr_t{0};

/// What a mapping's address is.
enum class Bus : std::uint8_t {
    /// The kernel's own pointer, as software devices such as rxe have it: a driver may follow it.
    virtual_addresses,
    /// An address that means something only to the device: see iommu.hpp.
    translated,
};

/// A mapping must be undone by the call of its own kind.
enum class Mapped : std::uint8_t { single, list, coherent };

/// Of a streaming mapping.
enum class Side : std::uint8_t { cpu, device };

struct DmaTarget {
    const device* owner;
    Bus bus;
};

dma_addr_t map_for_dma(DmaTarget target, void* buffer, std::size_t bytes, dma_data_direction direction, Mapped kind,
                       Call call);
/// False, after a warning, if there is no such mapping.
bool unmap_for_dma(DmaTarget target, dma_addr_t address, std::size_t bytes, dma_data_direction direction, Mapped kind,
                   Call call);
/// Returns the number of entries mapped: all, or 0.
int map_list_for_dma(DmaTarget target, scatterlist* list, int count, dma_data_direction direction, Call call);
void unmap_list_for_dma(DmaTarget target, scatterlist* list, int count, dma_data_direction direction, Call call);
/// Hands a range of a mapping to `receiver`.
void sync_for_dma(DmaTarget target, dma_addr_t address, std::size_t bytes, dma_data_direction direction, Side receiver,
                  Call call);
/// `dma_mapping_error()`, which every single mapping with a translated address needs.
int check_dma_mapping(DmaTarget target, dma_addr_t address);

inline std::size_t whole_pages(std::size_t bytes) {
    return (bytes + page_size - 1) & ~(page_size - 1);
}

/// Maps the first `bytes` of a new block of `block_bytes`.
void* allocate_coherent(device* dev, std::size_t bytes, std::size_t block_bytes, dma_addr_t* address, gfp_t flags,
                        Call call);
void free_coherent(device* dev, std::size_t bytes, void* buffer, dma_addr_t address, Call call);

/// Reports the mappings that are left, once for each place that made some. For the end of a run.
void report_dma_leaks();

}  // namespace verbsim::kernel
