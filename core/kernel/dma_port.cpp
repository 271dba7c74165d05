// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/// The DMA mappings of a core whose devices and scatterlists have layouts of their own.
#include "core/abi/cards.h"
#include "core/abi/pci.h"
#include "core/base/arena_containers.hpp"
#include "core/base/export.hpp"
#include "core/base/guard.hpp"
#include "core/kernel/dma.hpp"

namespace verbsim::kernel {
namespace {

struct StandIns {
    unsigned guard = 0;
    /// For the devices that are no cards.
    arena::Map<const void*, device> devices;
};

DmaTarget target_of(const void* stand_in) {
    return {static_cast<const device*>(stand_in), Bus::translated};
}

}  // namespace

extern "C" {

void* verbsim_dma_device(const void* owner, void* function, u64* mask, u64 coherent_mask) {
    auto& stand_ins = arena::part<StandIns>();
    const Guard guard(stand_ins.guard);
    device& stand_in = function != nullptr ? static_cast<pci_dev*>(function)->dev : stand_ins.devices[owner];
    // Other threads may be reading them.
    if (stand_in.dma_mask != mask || stand_in.coherent_dma_mask != coherent_mask) {
        stand_in.dma_mask = mask;
        stand_in.coherent_dma_mask = coherent_mask;
    }
    return &stand_in;
}

dma_addr_t verbsim_dma_map(void* device, void* buffer, std::size_t size, int direction, int is_entry) {
    return map_for_dma(target_of(device), buffer, size, static_cast<dma_data_direction>(direction),
                       is_entry != 0 ? Mapped::list : Mapped::single,
                       caller(is_entry != 0 ? "dma_map_sg" : "dma_map_page"));
}

void verbsim_dma_unmap_entry(void* device, dma_addr_t address, std::size_t size, int direction) {
    unmap_for_dma(target_of(device), address, size, static_cast<dma_data_direction>(direction), Mapped::list,
                  caller("dma_unmap_sg"));
}

}  // extern "C"

VERBSIM_EXPORT(verbsim_dma_device);
VERBSIM_EXPORT(verbsim_dma_map);
VERBSIM_EXPORT(verbsim_dma_unmap_entry);

}  // namespace verbsim::kernel
