// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "core/abi/rdma/user_ioctl_verbs.h"
#include "core/abi/rdma/verbs.h"
#include "core/base/arena.hpp"
#include "core/base/call.hpp"

/// The verbs that only uverbs uses. Their objects belong to the current task, and each fails with an ERR_PTR.
namespace verbsim::rdma {

ib_pd* alloc_user_pd(ib_device* device, ib_uobject* uobject, ib_udata* udata, Call call);

/// Makes an MR that the driver has just registered a user's.
void adopt_user_mr(ib_mr* mr, ib_pd* pd, ib_uobject* uobject, Call call);

ib_mw* alloc_user_mw(ib_pd* pd, ib_mw_type type, ib_uobject* uobject, ib_udata* udata, Call call);

struct UserCqHandlers {
    ib_comp_handler completion;
    void (*event)(ib_event* event, void* context);
    void* context;
};

ib_cq* create_user_cq(ib_ucq_object* uobject, const UserCqHandlers& handlers, const ib_cq_init_attr& attr,
                      uverbs_attr_bundle& bundle, Call call);

ib_qp* create_user_qp(ib_pd* pd, ib_qp_init_attr& attr, ib_uqp_object* uobject, ib_udata* udata, Call call);

/// Returns when nobody who found the entry before the call still holds it.
void wait_for_restrack_readers(rdma_restrack_entry& entry);

ib_uverbs_gid_entry describe_gid(const ib_gid_attr& attr, const net_device* interface);
/// The valid GIDs of all ports.
arena::Vector<ib_uverbs_gid_entry> query_gid_table(ib_device& device);

}  // namespace verbsim::rdma
