// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <string_view>

namespace verbsim::sim {

/// What a user's module gets for the export `name` of a tree's that lies at `address`. For the calls that register and
/// unregister an RDMA client, it is a wrapper that makes the run incomplete if there is no device at either.
void* with_clients_watched(std::string_view name, void* address);

}  // namespace verbsim::sim
