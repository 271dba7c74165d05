// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "core/abi/rdma/rdma_cm.h"
#include "core/abi/rdma/verbs.h"

/// rdma_cm, as the rest of the simulator sees it. Consumers use core/abi/rdma/rdma_cm.h.
namespace verbsim::rdma::cma {

/// With the numbers that `rdma resource show cm_id` is sent.
enum class State : u8 {
    idle,
    addr_query,
    addr_resolved,
    route_query,
    route_resolved,
    connect,
    disconnect,
    addr_bound,
    listen,
    device_removal,
    destroying,
};

/// One switch point.
State state_of(const rdma_cm_id& id);

}  // namespace verbsim::rdma::cma
