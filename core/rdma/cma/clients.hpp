// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "core/base/arena.hpp"

struct ib_client;

namespace verbsim::rdma::cma {

/// The IB CM's client and rdma_cm's, as if registered. They are ib_core's first, so they come to a device before any
/// consumer's client and leave it last. No switch point.
arena::Vector<ib_client*> first_clients();

}  // namespace verbsim::rdma::cma
