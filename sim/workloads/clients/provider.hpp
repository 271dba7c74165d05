// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "sim/workloads/clients/uverbs_calls.hpp"

/// What a provider library knows of its driver: where the shared queues are, and how requests lie in them.
///
/// There is one for rxe's ABI and one for siw's. Any other driver gets its requests by the write commands.
namespace verbsim::sim {

/// Room for any driver's answer to a command.
struct DriverAnswer {
    alignas(u64) std::array<std::byte, 128> bytes{};
};

/// A queue that is mapped into the process.
struct UserQueue {
    UserAddress start = 0;
    /// siw's: the number of entries, and how many have been filled.
    u32 depth = 0;
    u32 filled = 0;
};

struct UserCq {
    int handle = -1;
    UserQueue entries;
};

struct UserQp {
    int handle = -1;
    u32 number = 0;
    UserQueue sends;
    UserQueue receives;
};

/// A signalled request with one buffer.
struct UserRequest {
    ib_wr_opcode opcode = IB_WR_SEND;
    ib_sge buffer{};
    u64 remote_address = 0;
    /// The remote key, or the key to invalidate, or that of the window to bind to `buffer`.
    u32 key = 0;
};

struct Provider {
    /// Each maps the queues that the driver's answer names.
    int (*map_cq)(Caller& caller, DeviceFile file, const DriverAnswer& answer, UserCq& cq);
    int (*map_qp)(Caller& caller, DeviceFile file, const DriverAnswer& answer, UserQp& qp);

    int (*post_send)(Caller& caller, DeviceFile file, UserQp& qp, const UserRequest& request);
    int (*post_receive)(Caller& caller, DeviceFile file, UserQp& qp, const ib_sge& buffer);
    int (*arm)(Caller& caller, DeviceFile file, const UserCq& cq);
};

const Provider& provider_for(u32 driver_id);
/// Whether that is the driver's own provider.
bool has_own_provider(u32 driver_id);

}  // namespace verbsim::sim
