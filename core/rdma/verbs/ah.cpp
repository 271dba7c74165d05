// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/base/call_as.hpp"
#include "core/check/lockdep.hpp"
#include "core/rdma/verbs/address_vector.hpp"
#include "core/rdma/verbs/objects.hpp"

namespace verbsim::rdma {
namespace {

/// The contract of create_ah and destroy_ah, whose SLEEPABLE flags are the same bit.
const check::Contract& contract_for(u32 flags, Call call) {
    if ((flags & RDMA_CREATE_AH_SLEEPABLE) == 0) {
        return atomic_ah_op;
    }
    check::might_sleep(call);
    return sleeping_op;
}

void free_ah(ib_ah* ah, Call call) {
    if (ah->sgid_attr != nullptr) {
        rdma_put_gid_attr(ah->sgid_attr);
    }
    kernel::release(ah, call);
}

ib_ah* create_resolved_ah(ib_pd* pd, rdma_ah_attr* attr, const SourceGid& source, u32 flags, ib_udata* udata,
                          Call call) {
    const check::Contract& contract = contract_for(flags, call);
    const ib_device_ops& ops = pd->device->ops;
    auto* const op = udata != nullptr ? ops.create_user_ah : ops.create_ah;
    if (op == nullptr) {
        return ERR_PTR<ib_ah>(-EOPNOTSUPP);
    }
    auto* ah = allocate_object<ib_ah>("ib_ah", ops.size_ib_ah, call,
                                      contract.no_sleep_rule == nullptr ? GFP_KERNEL : GFP_ATOMIC);
    if (ah == nullptr) {
        return ERR_PTR<ib_ah>(-ENOMEM);
    }
    ah->device = pd->device;
    ah->pd = pd;
    ah->type = attr->type;
    source.store_in(ah->sgid_attr);
    rdma_ah_init_attr init{.ah_attr = attr, .flags = flags};
    if (const int error = call_op(contract, "create_ah", op, call, ah, &init, udata)) {
        free_ah(ah, call);
        return ERR_PTR<ib_ah>(error);
    }
    add_users(pd, 1, call);
    return ah;
}

}  // namespace

ib_ah* create_ah(ib_pd* pd, rdma_ah_attr* attr, u32 flags, ib_udata* udata, Call call) {
    if (!check::use(pd, call)) {
        return ERR_PTR<ib_ah>(-EINVAL);
    }
    const SourceGid source(pd->device, attr);
    return source.error() != 0 ? ERR_PTR<ib_ah>(source.error())
                               : create_resolved_ah(pd, attr, source, flags, udata, call);
}

int destroy_ah(ib_ah* ah, u32 flags, Call call) {
    const check::Contract& contract = contract_for(flags, call);
    if (!check::use(ah, call)) {
        return 0;
    }
    const int error = call_op(contract, "destroy_ah", ah->device->ops.destroy_ah, call, ah, flags);
    if (error == 0) {
        add_users(ah->pd, -1, call);
        free_ah(ah, call);
    }
    return error;
}

extern "C" {

ib_ah* rdma_create_ah(ib_pd* pd, rdma_ah_attr* attr, u32 flags) {
    return create_ah(pd, attr, flags, nullptr, caller());
}

// A kernel consumer supplies the MAC address. For user space the core finds it.
ib_ah* rdma_create_user_ah(ib_pd* pd, rdma_ah_attr* attr, ib_udata* udata) {
    const Call call = caller();
    const SourceGid source(pd->device, attr);
    int error = source.error();
    if (error == 0 && attr->type == RDMA_AH_ATTR_TYPE_ROCE) {
        error = resolve_dmac(*attr);
    }
    return error != 0 ? ERR_PTR<ib_ah>(error)
                      : create_resolved_ah(pd, attr, source, RDMA_CREATE_AH_SLEEPABLE, udata, call);
}

int rdma_modify_ah(ib_ah* ah, rdma_ah_attr* attr) {
    const Call call = caller();
    if (!check::use(ah, call) || ah->type != attr->type) {
        return -EINVAL;
    }
    const SourceGid source(ah->device, attr);
    if (source.error() != 0) {
        return source.error();
    }
    auto* const op = ah->device->ops.modify_ah;
    const int error = op != nullptr ? call_op(atomic_op, "modify_ah", op, call, ah, attr) : -EOPNOTSUPP;
    if (error == 0) {
        source.store_in(ah->sgid_attr);
    }
    return error;
}

int rdma_query_ah(ib_ah* ah, rdma_ah_attr* attr) {
    const Call call = caller();
    if (!check::use(ah, call)) {
        return -EINVAL;
    }
    attr->grh.sgid_attr = nullptr;
    auto* const op = ah->device->ops.query_ah;
    return op != nullptr ? call_op(atomic_op, "query_ah", op, call, ah, attr) : -EOPNOTSUPP;
}

int rdma_destroy_ah_user(ib_ah* ah, u32 flags, ib_udata* /*udata*/) {
    return destroy_ah(ah, flags, caller());
}

void rdma_destroy_ah(ib_ah* ah, u32 flags) {
    const Call call = caller();
    if (call_as(call, rdma_destroy_ah_user, ah, flags, nullptr) != 0) {
        warn_once(Once::destroy_ah, call, "Destroy of kernel AH shouldn't fail");
    }
}

}  // extern "C"

VERBSIM_EXPORT(rdma_create_ah);
VERBSIM_EXPORT(rdma_create_user_ah);
VERBSIM_EXPORT(rdma_modify_ah);
VERBSIM_EXPORT(rdma_query_ah);
VERBSIM_EXPORT(rdma_destroy_ah_user);
VERBSIM_EXPORT(rdma_destroy_ah);

}  // namespace verbsim::rdma
