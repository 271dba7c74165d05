// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "core/abi/rdma/device.h"
#include "core/kernel/dma.hpp"

namespace verbsim::rdma {

/// Whose mappings a device's are.
inline kernel::DmaTarget dma_target(const ib_device* device) {
    return device->dma_device != nullptr ? kernel::DmaTarget{device->dma_device, kernel::Bus::translated}
                                         : kernel::DmaTarget{&device->dev, kernel::Bus::virtual_addresses};
}

}  // namespace verbsim::rdma
