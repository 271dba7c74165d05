// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "core/abi/rdma/verbs.h"
#include "sim/workloads/clients/provider.hpp"

namespace verbsim::sim {

struct UserMr {
    int handle = -1;
    /// The whole region, with its local key.
    ib_sge buffer{};
    u32 rkey = 0;
};

struct UserMw {
    int handle = -1;
    u32 rkey = 0;
};

/// The verbs, as libibverbs sends them, for one thread. An object's events carry its `user_handle`.
class Verbs {
public:
    Verbs(Caller& caller, DeviceFile file) : caller(caller), file(file), provider(provider_for(file.driver_id)) {}

    /// A driver with no provider here is taken to name a doorbell page in the first word of its answer.
    int make_context();
    /// These two give a descriptor.
    int open_async_file();
    int create_channel();

    int alloc_pd();
    /// Allocates a page, and registers it for everything.
    int reg_mr(int pd, UserMr& mr);
    int rereg_mr(const UserMr& mr, int pd, u32 changes, u32 access);
    int alloc_mw(int pd, UserMw& mw);
    /// `channel` and `srq` may be negative, for none.
    int create_cq(int channel, u64 user_handle, UserCq& cq);
    int create_srq(int pd, u64 user_handle);
    int create_qp(ib_qp_type type, int pd, int cq, int srq, u64 user_handle, UserQp& qp);
    int create_ah(int pd, const ib_uverbs_ah_attr& address);

    int modify_qp(int qp, const ib_uverbs_qp_attr& attr);
    int move_qp(int qp, ib_qp_state state) { return modify_qp(qp, {.qp_attr_mask = IB_QP_STATE, .qp_state = state}); }
    int change_group(int qp, const ib_gid& group, bool join);

    int post_send(UserQp& qp, const UserRequest& request) { return provider.post_send(caller, file, qp, request); }
    int post_receive(UserQp& qp, const ib_sge& buffer) { return provider.post_receive(caller, file, qp, buffer); }
    int arm(const UserCq& cq) { return provider.arm(caller, file, cq); }
    /// Reads one event from a channel or an async file.
    int read_event(int descriptor, ib_uverbs_async_event_desc& event);

    /// `object` is a UVERBS_OBJECT. For a CQ, a QP or an SRQ, gives the number of its events that were read.
    int destroy(u16 object, int handle);

    MethodCall method(u16 object, u16 id) { return {caller, file, object, id}; }
    template <class Request>
    int command(u32 number, const Request& request, std::span<std::byte> response = {}, DriverData driver = {}) {
        return CommandCall{number, bytes_of(request), response, driver}.by_ioctl(caller, file);
    }

    Caller& caller;
    const DeviceFile file;
    const Provider& provider;

private:
    template <class Create>
    int with_queue_memory(DriverAnswer& answer, Create create);
};

}  // namespace verbsim::sim
