// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "core/abi/rdma/device.h"
#include "core/base/call.hpp"

/// The counters that a driver keeps for a device and for each of its ports.
namespace verbsim::rdma {

/// As the device is registered: has the driver allocate them, and reads them once.
int set_up_stats(ib_device& device, Call call);
void free_stats(ib_device& device);

/// Port 0 stands for the device's own. Null if the driver has none. They last while the device is registered.
rdma_hw_stats* stats_of(const ib_device& device, u32 port);

/// Whether an optional counter is switched off. `stats.lock` guards that.
inline bool is_disabled(const rdma_hw_stats& stats, int index) {
    return (stats.is_disabled[index / 64] >> (index % 64) & 1U) != 0;
}

}  // namespace verbsim::rdma
