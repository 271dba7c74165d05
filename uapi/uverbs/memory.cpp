// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/// Protection domains, memory regions and memory windows.
#include "core/kernel/memory/page.hpp"
#include "core/kernel/reasons.hpp"
#include "core/rdma/verbs/objects.hpp"
#include "core/rdma/verbs/user.hpp"
#include "uapi/uverbs/interface.hpp"

namespace verbsim::uapi::uverbs {
namespace {

int alloc_pd(Command& command) {
    ib_uverbs_alloc_pd request{};
    Object* object = nullptr;
    if (const int error = command.read_and_create(request, pd_type, object)) {
        return error;
    }
    ib_pd* pd =
        rdma::alloc_user_pd(command.context->device, object, &command.driver_udata, caller("ib_uverbs_alloc_pd"));
    if (IS_ERR(pd)) {
        return PTR_ERR(pd);
    }
    object->object = pd;
    return command.respond(ib_uverbs_alloc_pd_resp{static_cast<u32>(object->id)});
}

int uverbs_free_pd(Object& object, Removal /*why*/, ib_udata* udata) {
    auto* pd = static_cast<ib_pd*>(object.object);
    return rdma::has_users(pd, caller())
               ? kernel::refuse(-EBUSY, "a QP, SRQ, region, window or address handle still uses it")
               : ib_dealloc_pd_user(pd, udata);
}

bool share_page_offset(u64 address, u64 iova) {
    return (address - iova) % kernel::page_size == 0;
}

int reg_mr(Command& command) {
    const Call call = caller("ib_uverbs_reg_mr");
    ib_uverbs_reg_mr request{};
    if (const int error = command.read_request(request)) {
        return error;
    }
    if (!share_page_offset(request.start, request.hca_va)) {
        return kernel::refuse(-EINVAL, "the address {:#x} and the iova {:#x} differ within a page", request.start,
                              request.hca_va);
    }
    Object* object = nullptr;
    Held<ib_pd> pd;
    int error = command.create(mr_type, object);
    if (error != 0 || (error = ib_check_mr_access(command.context->device, request.access_flags)) != 0 ||
        (error = pd.take(command, pd_type, request.pd_handle)) != 0) {
        return error;
    }
    ib_mr* mr =
        rdma::call_op(rdma::sleeping_op, "reg_user_mr", pd->device->ops.reg_user_mr, call, pd.get(), request.start,
                      request.length, request.hca_va, static_cast<int>(request.access_flags), &command.driver_udata);
    if (IS_ERR(mr)) {
        return PTR_ERR(mr);
    }
    mr->iova = request.hca_va;
    mr->length = request.length;
    rdma::adopt_user_mr(mr, pd.get(), object, call);
    object->object = mr;
    pd.release();
    return command.respond(ib_uverbs_reg_mr_resp{static_cast<u32>(object->id), mr->lkey, mr->rkey});
}

int uverbs_free_mr(Object& object, Removal /*why*/, ib_udata* udata) {
    return ib_dereg_mr_user(static_cast<ib_mr*>(object.object), udata);
}

/// The driver has made a new MR, which takes over the handle. The old one goes, or if it cannot, gets the spare handle.
void replace_mr(Command& command, Object& object, Object& spare, ib_mr* replacement, ib_pd* pd, Call call) {
    rdma::adopt_user_mr(replacement, pd, &object, call);
    auto* old = static_cast<ib_mr*>(std::exchange(object.object, replacement));
    old->uobject = &spare;
    command.driver_udata = {};
    if (ib_dereg_mr_user(old, &command.driver_udata) != 0) {
        spare.object = old;
        command.finish(0);
    }
}

int rereg_mr(Command& command) {
    const Call call = caller("ib_uverbs_rereg_mr");
    ib_uverbs_rereg_mr request{};
    if (const int error = command.read_request(request)) {
        return error;
    }
    const auto changes = [flags = request.flags](u32 what) { return (flags & what) != 0; };
    if (changes(~u32{IB_MR_REREG_SUPPORTED})) {
        return -EOPNOTSUPP;
    }
    if (request.flags == 0 || (changes(IB_MR_REREG_TRANS) && !share_page_offset(request.start, request.hca_va))) {
        return -EINVAL;
    }
    Held<ib_mr> mr;
    Held<ib_pd> named_pd;
    Object* spare = nullptr;
    int error = mr.take(command, mr_type, request.mr_handle, Access::write);
    if (error != 0 ||
        (changes(IB_MR_REREG_ACCESS) && (error = ib_check_mr_access(mr->device, request.access_flags)) != 0) ||
        (changes(IB_MR_REREG_PD) && (error = named_pd.take(command, pd_type, request.pd_handle)) != 0) ||
        (error = command.create(mr_type, spare)) != 0) {
        return error;
    }
    ib_pd* old_pd = mr->pd;
    ib_pd* pd = changes(IB_MR_REREG_PD) ? named_pd.get() : old_pd;
    if (pd == old_pd) {
        request.flags &= ~u32{IB_MR_REREG_PD};
    }
    ib_mr* replacement =
        rdma::call_op(rdma::sleeping_op, "rereg_user_mr", mr->device->ops.rereg_user_mr, call, mr.get(),
                      static_cast<int>(request.flags), request.start, request.length, request.hca_va,
                      static_cast<int>(request.access_flags), pd, &command.driver_udata);
    if (IS_ERR(replacement)) {
        return PTR_ERR(replacement);
    }
    if (replacement != nullptr) {
        replace_mr(command, mr.object(), *spare, replacement, pd, call);
    } else {
        if (pd != old_pd) {
            rdma::add_users(pd, 1, call);
            std::atomic_ref(mr->pd) = pd;
            // Whoever is describing the MR may still be reading the old PD.
            rdma::wait_for_restrack_readers(mr->res);
            rdma::add_users(old_pd, -1, call);
        }
        if (changes(IB_MR_REREG_TRANS)) {
            mr->iova = request.hca_va;
            mr->length = request.length;
        }
    }
    return command.respond(ib_uverbs_rereg_mr_resp{mr->lkey, mr->rkey});
}

int query_mr_method(Command& command) {
    const Attributes& attributes = *command.attributes;
    const ib_mr& mr = *attributes.verbs<ib_mr>(UVERBS_ATTR_QUERY_MR_HANDLE);
    int error = attributes.put(UVERBS_ATTR_QUERY_MR_RESP_LKEY, mr.lkey);
    if (error != 0 || (error = attributes.put(UVERBS_ATTR_QUERY_MR_RESP_RKEY, mr.rkey)) != 0 ||
        (error = attributes.put(UVERBS_ATTR_QUERY_MR_RESP_LENGTH, mr.length)) != 0) {
        return error;
    }
    return attributes.put_if_wanted(UVERBS_ATTR_QUERY_MR_RESP_IOVA, mr.iova);
}

int advise_mr_method(Command& command) {
    constexpr u16 list = UVERBS_ATTR_ADVISE_MR_SGE_LIST;
    const Attributes& attributes = *command.attributes;
    arena::Vector<ib_sge> ranges(attributes.length(list) / sizeof(ib_sge));
    if (const int error = fetch(ranges.data(), attributes.address(list), ranges.size() * sizeof(ib_sge))) {
        return error;
    }
    auto* pd = attributes.verbs<ib_pd>(UVERBS_ATTR_ADVISE_MR_PD_HANDLE);
    if (pd->device->ops.advise_mr == nullptr) {
        return -EOPNOTSUPP;
    }
    u32 advice = 0;
    u32 flags = 0;
    if (attributes.get_constant(UVERBS_ATTR_ADVISE_MR_ADVICE, advice) != 0 ||
        attributes.get_flags(UVERBS_ATTR_ADVISE_MR_FLAGS, IB_UVERBS_ADVISE_MR_FLAG_FLUSH, flags) != 0 ||
        attributes.length(list) % sizeof(ib_sge) != 0) {
        return -EINVAL;
    }
    return rdma::call_op(rdma::sleeping_op, "advise_mr", pd->device->ops.advise_mr, caller(), pd,
                         static_cast<ib_uverbs_advise_mr_advice>(advice), flags, ranges.data(),
                         static_cast<u32>(ranges.size()), &command);
}

// The machine has nothing that exports a dma-buf.
int reg_dmabuf_mr_method(Command& /*command*/) {
    return -EOPNOTSUPP;
}

int alloc_mw(Command& command) {
    ib_uverbs_alloc_mw request{};
    Object* object = nullptr;
    Held<ib_pd> pd;
    int error = command.read_and_create(request, mw_type, object);
    if (error != 0 || (error = pd.take(command, pd_type, request.pd_handle)) != 0) {
        return error;
    }
    if (request.mw_type != IB_MW_TYPE_1 && request.mw_type != IB_MW_TYPE_2) {
        return -EINVAL;
    }
    ib_mw* mw = rdma::alloc_user_mw(pd.get(), static_cast<ib_mw_type>(request.mw_type), object, &command.driver_udata,
                                    caller("ib_uverbs_alloc_mw"));
    if (IS_ERR(mw)) {
        return PTR_ERR(mw);
    }
    object->object = mw;
    pd.release();
    return command.respond(ib_uverbs_alloc_mw_resp{static_cast<u32>(object->id), mw->rkey});
}

int uverbs_free_mw(Object& object, Removal /*why*/, ib_udata* /*udata*/) {
    return uverbs_dealloc_mw(static_cast<ib_mw*>(object.object));
}

constexpr std::array pd_commands{
    plain<ib_uverbs_alloc_pd, ib_uverbs_alloc_pd_resp>(IB_USER_VERBS_CMD_ALLOC_PD, alloc_pd,
                                                       has<&ib_device_ops::alloc_pd>)
        .with_udata(),
    plain<ib_uverbs_dealloc_pd>(IB_USER_VERBS_CMD_DEALLOC_PD, destroy_by_handle<pd_type>),
};
constexpr std::array pd_destroy_attributes{handle(UVERBS_ATTR_DESTROY_PD_HANDLE, &pd_type, Access::destroy)};
constexpr std::array pd_methods{Method{UVERBS_METHOD_PD_DESTROY, nullptr, pd_destroy_attributes}};

constexpr std::array mr_commands{
    plain<ib_uverbs_reg_mr, ib_uverbs_reg_mr_resp>(IB_USER_VERBS_CMD_REG_MR, reg_mr, has<&ib_device_ops::reg_user_mr>)
        .with_udata(),
    plain<ib_uverbs_rereg_mr, ib_uverbs_rereg_mr_resp>(IB_USER_VERBS_CMD_REREG_MR, rereg_mr,
                                                       has<&ib_device_ops::rereg_user_mr>)
        .with_udata(),
    plain<ib_uverbs_dereg_mr>(IB_USER_VERBS_CMD_DEREG_MR, destroy_by_handle<mr_type>),
};
constexpr std::array mr_destroy_attributes{handle(UVERBS_ATTR_DESTROY_MR_HANDLE, &mr_type, Access::destroy)};
constexpr std::array advise_mr_attributes{
    handle(UVERBS_ATTR_ADVISE_MR_PD_HANDLE, &pd_type),
    constant(UVERBS_ATTR_ADVISE_MR_ADVICE),
    flag_set(UVERBS_ATTR_ADVISE_MR_FLAGS),
    input_bytes(UVERBS_ATTR_ADVISE_MR_SGE_LIST, sizeof(ib_sge)),
};
constexpr std::array query_mr_attributes{
    handle(UVERBS_ATTR_QUERY_MR_HANDLE, &mr_type),
    output<u32>(UVERBS_ATTR_QUERY_MR_RESP_LKEY),
    output<u32>(UVERBS_ATTR_QUERY_MR_RESP_RKEY),
    output<u64>(UVERBS_ATTR_QUERY_MR_RESP_LENGTH),
    output<u64>(UVERBS_ATTR_QUERY_MR_RESP_IOVA).optional(),
};
constexpr std::array dmabuf_attributes{
    handle(UVERBS_ATTR_REG_DMABUF_MR_HANDLE, &mr_type, Access::create),
    handle(UVERBS_ATTR_REG_DMABUF_MR_PD_HANDLE, &pd_type),
    input<u64>(UVERBS_ATTR_REG_DMABUF_MR_OFFSET),
    input<u64>(UVERBS_ATTR_REG_DMABUF_MR_LENGTH),
    input<u64>(UVERBS_ATTR_REG_DMABUF_MR_IOVA),
    input<u32>(UVERBS_ATTR_REG_DMABUF_MR_FD),
    flag_set(UVERBS_ATTR_REG_DMABUF_MR_ACCESS_FLAGS).optional(),
    output<u32>(UVERBS_ATTR_REG_DMABUF_MR_RESP_LKEY),
    output<u32>(UVERBS_ATTR_REG_DMABUF_MR_RESP_RKEY),
};
constexpr std::array mr_methods{
    Method{UVERBS_METHOD_MR_DESTROY, nullptr, mr_destroy_attributes},
    Method{UVERBS_METHOD_ADVISE_MR, advise_mr_method, advise_mr_attributes},
    Method{UVERBS_METHOD_QUERY_MR, query_mr_method, query_mr_attributes},
    Method{UVERBS_METHOD_REG_DMABUF_MR, reg_dmabuf_mr_method, dmabuf_attributes},
};

constexpr std::array mw_commands{
    plain<ib_uverbs_alloc_mw, ib_uverbs_alloc_mw_resp>(IB_USER_VERBS_CMD_ALLOC_MW, alloc_mw,
                                                       has<&ib_device_ops::alloc_mw>)
        .with_udata(),
    plain<ib_uverbs_dealloc_mw>(IB_USER_VERBS_CMD_DEALLOC_MW, destroy_by_handle<mw_type>),
};
constexpr std::array mw_destroy_attributes{handle(UVERBS_ATTR_DESTROY_MW_HANDLE, &mw_type, Access::destroy)};
constexpr std::array mw_methods{Method{UVERBS_METHOD_MW_DESTROY, nullptr, mw_destroy_attributes}};

}  // namespace

constexpr ObjectType pd_type = object_type<Object>(UVERBS_OBJECT_PD, has<&ib_device_ops::dealloc_pd>, uverbs_free_pd);
constexpr ObjectType mr_type = object_type<Object>(UVERBS_OBJECT_MR, has<&ib_device_ops::dereg_mr>, uverbs_free_mr);
constexpr ObjectType mw_type = object_type<Object>(UVERBS_OBJECT_MW, has<&ib_device_ops::dealloc_mw>, uverbs_free_mw);

constexpr Interface pd_interface{&pd_type, pd_commands, pd_methods};
constexpr Interface mr_interface{&mr_type, mr_commands, mr_methods};
constexpr Interface mw_interface{&mw_type, mw_commands, mw_methods};

}  // namespace verbsim::uapi::uverbs
