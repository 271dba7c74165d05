// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Memory regions, which the driver allocates, and memory windows, which the core does.
#include "core/abi/scatterlist.h"
#include "core/base/call_as.hpp"
#include "core/kernel/reasons.hpp"
#include "core/rdma/verbs/objects.hpp"
#include "core/rdma/verbs/user.hpp"

namespace verbsim::rdma {
namespace {

/// Makes the driver's new MR the consumer's.
ib_mr* adopt(ib_mr* mr, ib_pd* pd, ib_mr_type type, Call call, ib_uobject* uobject = nullptr) {
    mr->device = pd->device;
    mr->pd = pd;
    mr->type = type;
    mr->dm = nullptr;
    mr->sig_attrs = nullptr;
    mr->uobject = uobject;
    mr->need_inval = false;
    mr->receipt = kernel::allocate(sizeof(ib_mr), GFP_KERNEL, call);
    add_users(pd, 1, call);
    rdma_restrack_new(&mr->res, RDMA_RESTRACK_MR);
    if (uobject != nullptr) {
        rdma_restrack_set_name(&mr->res, nullptr);
    } else {
        rdma_restrack_parent_name(&mr->res, &pd->res);
    }
    rdma_restrack_add(&mr->res);
    return mr;
}

int dereg_mr(ib_mr* mr, ib_udata* udata, Call call) {
    if (!check::use(mr, call)) {
        return -EINVAL;
    }
    ib_pd* pd = mr->pd;
    const void* receipt = mr->receipt;
    rdma_restrack_del(&mr->res);
    const int error = call_op(sleeping_op, "dereg_mr", mr->device->ops.dereg_mr, call, mr, udata);
    if (error == 0) {
        add_users(pd, -1, call);
        kernel::release(receipt, call);
    }
    return error;
}

}  // namespace

void adopt_user_mr(ib_mr* mr, ib_pd* pd, ib_uobject* uobject, Call call) {
    adopt(mr, pd, IB_MR_TYPE_USER, call, uobject);
}

ib_mw* alloc_user_mw(ib_pd* pd, ib_mw_type type, ib_uobject* uobject, ib_udata* udata, Call call) {
    if (!check::use(pd, call)) {
        return ERR_PTR<ib_mw>(-EINVAL);
    }
    const ib_device_ops& ops = pd->device->ops;
    if (ops.alloc_mw == nullptr) {
        return ERR_PTR<ib_mw>(-EOPNOTSUPP);
    }
    if (type != IB_MW_TYPE_1 && type != IB_MW_TYPE_2) {
        return ERR_PTR<ib_mw>(-EINVAL);
    }
    auto* mw = allocate_object<ib_mw>("ib_mw", ops.size_ib_mw, call);
    if (mw == nullptr) {
        return ERR_PTR<ib_mw>(-ENOMEM);
    }
    *mw = {.device = pd->device, .pd = pd, .uobject = uobject, .type = type};
    if (const int error = call_op(sleeping_op, "alloc_mw", ops.alloc_mw, call, mw, udata)) {
        kernel::release(mw, call);
        return ERR_PTR<ib_mw>(error);
    }
    add_users(pd, 1, call);
    return mw;
}

extern "C" {

int ib_check_mr_access(ib_device* device, unsigned access) {
    const auto asks = [access](unsigned rights) { return (access & rights) != 0; };
    const auto lacks = [device](u64 capability) { return (device->attrs.device_cap_flags & capability) == 0; };
    check::use(device, caller());
    if (asks(~unsigned{IB_ACCESS_SUPPORTED})) {
        return kernel::refuse(-EINVAL, "access {:#x} has unknown bits", access);
    }
    if (asks(IB_ACCESS_REMOTE_WRITE | IB_ACCESS_REMOTE_ATOMIC) && !asks(IB_ACCESS_LOCAL_WRITE)) {
        return kernel::refuse(
            -EINVAL,
            "IBV_ACCESS_REMOTE_WRITE and IBV_ACCESS_REMOTE_ATOMIC need IBV_ACCESS_LOCAL_WRITE: access is {:#x}",
            access);
    }
    const bool unsupported =
        (asks(IB_ACCESS_ON_DEMAND) && (device->attrs.kernel_cap_flags & IBK_ON_DEMAND_PAGING) == 0) ||
        (asks(IB_ACCESS_FLUSH_GLOBAL) && lacks(IB_DEVICE_FLUSH_GLOBAL)) ||
        (asks(IB_ACCESS_FLUSH_PERSISTENT) && lacks(IB_DEVICE_FLUSH_PERSISTENT));
    return unsupported
               ? kernel::refuse(-EOPNOTSUPP,
                                "this device lacks on-demand paging, or that kind of flush: access is {:#x}", access)
               : 0;
}

// Unlike uverbs, this does not call ib_check_mr_access.
ib_mr* ib_reg_user_mr(ib_pd* pd, u64 start, u64 length, u64 iova, int access) {
    const Call call = caller();
    if (!check::use(pd, call) ||
        ((access & IB_ACCESS_ON_DEMAND) != 0 && (pd->device->attrs.kernel_cap_flags & IBK_ON_DEMAND_PAGING) == 0)) {
        return ERR_PTR<ib_mr>(-EINVAL);
    }
    ib_mr* mr = call_op(sleeping_op, "reg_user_mr", pd->device->ops.reg_user_mr, call, pd, start, length, iova, access,
                        nullptr);
    if (IS_ERR(mr)) {
        return mr;
    }
    mr->iova = iova;
    mr->length = length;
    return adopt(mr, pd, IB_MR_TYPE_USER, call);
}

ib_mr* ib_alloc_mr(ib_pd* pd, ib_mr_type type, u32 max_num_sg) {
    const Call call = caller();
    if (!check::use(pd, call)) {
        return ERR_PTR<ib_mr>(-EINVAL);
    }
    if (pd->device->ops.alloc_mr == nullptr) {
        return ERR_PTR<ib_mr>(-EOPNOTSUPP);
    }
    if (type == IB_MR_TYPE_INTEGRITY) {
        warn_once(Once::integrity_mr, call, "this verb cannot allocate an IB_MR_TYPE_INTEGRITY region.");
        return ERR_PTR<ib_mr>(-EINVAL);
    }
    ib_mr* mr = call_op(sleeping_op, "alloc_mr", pd->device->ops.alloc_mr, call, pd, type, max_num_sg);
    return IS_ERR(mr) ? mr : adopt(mr, pd, type, call);
}

int ib_dereg_mr(ib_mr* mr) {
    return call_as(caller(), ib_dereg_mr_user, mr, nullptr);
}

int ib_dereg_mr_user(ib_mr* mr, ib_udata* udata) {
    return dereg_mr(mr, udata, caller());
}

int ib_map_mr_sg(ib_mr* mr, scatterlist* sg, int sg_nents, unsigned* sg_offset, unsigned page_size) {
    const Call call = caller();
    if (!check::use(mr, call)) {
        return -EINVAL;
    }
    if (mr->device->ops.map_mr_sg == nullptr) {
        return -EOPNOTSUPP;
    }
    mr->page_size = page_size;
    return call_op(sleeping_op, "map_mr_sg", mr->device->ops.map_mr_sg, call, mr, sg, sg_nents, sg_offset);
}

// The region is the longest prefix of the list that has no gap inside a page, and for whose pages the driver has room.
int ib_sg_to_pages(ib_mr* mr, scatterlist* sg, int sg_nents, unsigned* sg_offset, int (*set_page)(ib_mr*, u64)) {
    const Call call = caller();
    unsigned ignored_offset = 0;
    unsigned& offset = sg_offset != nullptr ? *sg_offset : ignored_offset;
    if (sg_nents <= 0 || offset > sg->dma_length) {
        return -EINVAL;
    }
    const u64 page_bytes = mr->page_size;
    const auto within_page = [page_bytes](u64 address) { return address & (page_bytes - 1); };
    mr->iova = sg->dma_address + offset;
    mr->length = 0;

    int mapped = 0;
    for (u64 previous_end = 0; mapped < sg_nents && check::use(sg, call); ++mapped, sg = sg_next(sg)) {
        const u64 start = sg->dma_address + std::exchange(offset, 0);
        const u64 end = sg->dma_address + sg->dma_length;
        const bool shares_page = mapped != 0 && within_page(previous_end | start) != 0;
        if (shares_page && previous_end != start) {
            break;
        }
        // As in Linux, a refusal cuts the entry at the start of the last page that was accepted.
        u64 cut = start;
        const u64 first_page = start - within_page(start);
        for (u64 page = shares_page ? first_page + page_bytes : first_page; page < end || page == first_page;
             page += page_bytes) {
            if (const int error = set_page(mr, page); error < 0) {
                offset = static_cast<unsigned>(cut - sg->dma_address);
                mr->length += cut - start;
                return mapped != 0 || offset != 0 ? mapped : error;
            }
            cut = page;
        }
        mr->length += end - start;
        previous_end = end;
    }
    return mapped;
}

ib_mw* verbsim_alloc_mw(ib_pd* pd, ib_mw_type type, ib_udata* udata) {
    return alloc_user_mw(pd, type, nullptr, udata, caller());
}

int uverbs_dealloc_mw(ib_mw* mw) {
    const Call call = caller();
    if (!check::use(mw, call)) {
        return -EINVAL;
    }
    const int error = call_op(sleeping_op, "dealloc_mw", mw->device->ops.dealloc_mw, call, mw);
    if (error == 0) {
        add_users(mw->pd, -1, call);
        kernel::release(mw, call);
    }
    return error;
}

}  // extern "C"

VERBSIM_EXPORT(ib_check_mr_access);
VERBSIM_EXPORT(ib_reg_user_mr);
VERBSIM_EXPORT(ib_alloc_mr);
VERBSIM_EXPORT(ib_dereg_mr);
VERBSIM_EXPORT(ib_dereg_mr_user);
VERBSIM_EXPORT(ib_map_mr_sg);
VERBSIM_EXPORT(ib_sg_to_pages);
VERBSIM_EXPORT(verbsim_alloc_mw);
VERBSIM_EXPORT(uverbs_dealloc_mw);

}  // namespace verbsim::rdma
