// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <cstdint>

#include "core/abi/lockdep.h"
#include "core/base/call.hpp"

namespace verbsim::rdma {

/// Spinlocks of Linux's core that guard tables which are kept otherwise here. No other lock nests inside them and no
/// module's code runs under them, so nobody needs to wait for one.
enum class LeafLock : std::uint8_t {
    devices,
    clients,
    client_data,
    resources,
    ports,
    cm_ids,
    mr_pools,
    routed_ids,
};

/// Has the validator see the lock taken and dropped, as Linux takes it here. It is no switch point.
void pass_through(LeafLock lock, Call call = caller());
/// The same for a lock that is here too, where Linux takes it only to look for what this core does not have.
void pass_through(lockdep_map& map, bool masks_interrupts, Call call = caller());

}  // namespace verbsim::rdma
