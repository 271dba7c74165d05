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

/// The QP that the id connects, whether or not it is the id's own; or 0.
u32 qp_number_of(const rdma_cm_id& id);

/// Says whether whoever binds the id next has CAP_NET_BIND_SERVICE. The kernel's own consumers have.
void allow_low_ports(rdma_cm_id& id, bool allowed);

}  // namespace verbsim::rdma::cma
