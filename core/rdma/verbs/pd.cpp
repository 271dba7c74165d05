// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/abi/printk.h"
#include "core/base/call_as.hpp"
#include "core/check/report.hpp"
#include "core/rdma/verbs/objects.hpp"
#include "core/rdma/verbs/user.hpp"

namespace verbsim::rdma {
namespace {

int dealloc_pd(ib_pd* pd, ib_udata* udata, Call call) {
    if (!check::use(pd, call)) {
        return 0;
    }
    const ib_device_ops& ops = pd->device->ops;
    const int error = destroy_tracked(pd->res, call, [&] {
        ib_mr* mr = std::exchange(pd->__internal_mr, nullptr);
        if (mr != nullptr && call_op(sleeping_op, "dereg_mr", ops.dereg_mr, call, mr, nullptr) != 0) {
            check::report(Kind::warning, "WARN_ON fired: the driver failed to deregister a PD's own DMA MR.", call);
        }
        return call_op(sleeping_op, "dealloc_pd", ops.dealloc_pd, call, pd, udata);
    });
    if (error == 0) {
        kernel::release(pd, call);
    }
    return error;
}

/// Gives the PD its local_dma_lkey and, if asked, its global rkey. The driver's DMA MR supplies what the device lacks.
int give_keys(ib_pd* pd, const char* module_name, Call call) {
    ib_device* device = pd->device;
    const bool has_lkey = (device->attrs.kernel_cap_flags & IBK_LOCAL_DMA_LKEY) != 0;
    const bool wants_rkey = (pd->flags & IB_PD_UNSAFE_GLOBAL_RKEY) != 0;
    pd->local_dma_lkey = has_lkey ? device->local_dma_lkey : 0;
    if (has_lkey && !wants_rkey) {
        return 0;
    }
    if (wants_rkey) {
        printk("\0014%s: enabling unsafe global rkey\n", module_name);
    }
    const int access =
        (has_lkey ? 0 : IB_ACCESS_LOCAL_WRITE) | (wants_rkey ? IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_WRITE : 0);
    ib_mr* mr = call_op(sleeping_op, "get_dma_mr", device->ops.get_dma_mr, call, pd, access);
    if (IS_ERR(mr)) {
        return PTR_ERR(mr);
    }
    mr->device = device;
    mr->pd = pd;
    mr->type = IB_MR_TYPE_DMA;
    mr->uobject = nullptr;
    mr->need_inval = false;
    pd->__internal_mr = mr;
    if (!has_lkey) {
        pd->local_dma_lkey = mr->lkey;
    }
    if (wants_rkey) {
        pd->unsafe_global_rkey = mr->rkey;
    }
    return 0;
}

ib_pd* create_pd(ib_device* device, unsigned flags, const char* module_name, ib_uobject* uobject, ib_udata* udata,
                 Call call) {
    auto* pd = allocate_object<ib_pd>("ib_pd", device->ops.size_ib_pd, call);
    if (pd == nullptr) {
        return ERR_PTR<ib_pd>(-ENOMEM);
    }
    pd->device = device;
    pd->flags = flags;
    pd->uobject = uobject;
    rdma_restrack_new(&pd->res, RDMA_RESTRACK_PD);
    rdma_restrack_set_name(&pd->res, module_name);
    if (const int error = call_op(sleeping_op, "alloc_pd", device->ops.alloc_pd, call, pd, udata)) {
        rdma_restrack_put(&pd->res);
        kernel::release(pd, call);
        return ERR_PTR<ib_pd>(error);
    }
    rdma_restrack_add(&pd->res);
    return pd;
}

}  // namespace

ib_pd* alloc_user_pd(ib_device* device, ib_uobject* uobject, ib_udata* udata, Call call) {
    return create_pd(device, 0, nullptr, uobject, udata, call);
}

extern "C" {

ib_pd* ib_alloc_pd(ib_device* device, unsigned flags, const char* module_name) {
    const Call call = caller();
    if (!check::use(device, call)) {
        return ERR_PTR<ib_pd>(-EINVAL);
    }
    ib_pd* pd = create_pd(device, flags, module_name, nullptr, nullptr, call);
    if (IS_ERR(pd)) {
        return pd;
    }
    if (const int error = give_keys(pd, module_name, call)) {
        dealloc_pd(pd, nullptr, call);
        return ERR_PTR<ib_pd>(error);
    }
    return pd;
}

int ib_dealloc_pd_user(ib_pd* pd, ib_udata* udata) {
    return dealloc_pd(pd, udata, caller());
}

void ib_dealloc_pd(ib_pd* pd) {
    const Call call = caller();
    if (call_as(call, ib_dealloc_pd_user, pd, nullptr) != 0) {
        warn_once(Once::destroy_pd, call, "Destroy of kernel PD shouldn't fail");
    }
}

}  // extern "C"

VERBSIM_EXPORT(ib_alloc_pd);
VERBSIM_EXPORT(ib_dealloc_pd_user);
VERBSIM_EXPORT(ib_dealloc_pd);

}  // namespace verbsim::rdma
