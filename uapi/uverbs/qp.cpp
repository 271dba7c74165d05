// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/// Queue pairs: their making, their multicast groups and their end.
#include <algorithm>
#include <cstring>

#include "core/kernel/reasons.hpp"
#include "core/rdma/verbs/user.hpp"
#include "uapi/services.hpp"
#include "uapi/uverbs/event_file.hpp"
#include "uapi/uverbs/interface.hpp"
#include "uapi/uverbs/post.hpp"
#include "uapi/uverbs/qp_attributes.hpp"

struct ib_uqp_object : verbsim::uapi::uverbs::EventSource {
    struct Group {
        ib_gid gid;
        u16 lid;

        bool operator==(const Group& other) const {
            return lid == other.lid && std::memcmp(gid.raw, other.gid.raw, sizeof(gid.raw)) == 0;
        }
    };

    /// Guards `groups` among the commands that hold the QP for reading.
    mutex mcast_lock{};
    verbsim::arena::Vector<Group> groups;
};

namespace verbsim::uapi::uverbs {
namespace {

void ib_uverbs_qp_event_handler(ib_event* event, void* /*context*/) {
    event->element.qp->uobject->report(*event);
}

int check_qp_type(u64 type) {
    switch (type) {
        case IB_QPT_RAW_PACKET:
            return kernel::is_privileged() ? 0 : -EPERM;
        case IB_QPT_RC:
        case IB_QPT_UC:
        case IB_QPT_UD:
        case IB_QPT_XRC_INI:
        case IB_QPT_XRC_TGT:
        case IB_QPT_DRIVER:
            return 0;
        default:
            return kernel::refuse(-EINVAL, "there is no qp_type {}", type);
    }
}

/// The driver raises the sizes in `attr` to what it really gives.
ib_qp* make_qp(Command& command, ib_uqp_object& object, ib_pd* pd, ib_qp_init_attr& attr) {
    __mutex_init(&object.mcast_lock, "&obj->mcast_lock", &lock_keys().mcast_lock);
    attr.event_handler = ib_uverbs_qp_event_handler;
    ib_qp* qp = rdma::create_user_qp(pd, attr, &object, &command.driver_udata, caller("ib_create_qp_user"));
    object.object = IS_ERR(qp) ? nullptr : qp;
    return qp;
}

int check_write_flags(u32 flags) {
    constexpr u32 known = IB_QP_CREATE_BLOCK_MULTICAST_LOOPBACK | IB_QP_CREATE_CROSS_CHANNEL |
                          IB_QP_CREATE_MANAGED_SEND | IB_QP_CREATE_MANAGED_RECV | IB_QP_CREATE_SCATTER_FCS |
                          IB_QP_CREATE_CVLAN_STRIPPING | IB_QP_CREATE_SOURCE_QPN | IB_QP_CREATE_PCI_WRITE_END_PADDING;
    if ((flags & ~known) != 0) {
        return -EINVAL;
    }
    return (flags & IB_QP_CREATE_SOURCE_QPN) != 0 && !kernel::is_privileged() ? -EPERM : 0;
}

int create_qp_from(Command& command, const ib_uverbs_ex_create_qp& request) {
    ib_uqp_object* object = nullptr;
    int error = check_qp_type(request.qp_type);
    if (error != 0 || (error = command.create(qp_type, object)) != 0) {
        return error;
    }
    // No handle is an indirection table's or an XRC domain's.
    if (request.comp_mask != 0 || request.qp_type == IB_QPT_XRC_TGT) {
        return -EINVAL;
    }
    const bool receives = request.qp_type != IB_QPT_XRC_INI;
    Held<ib_srq> srq;
    Held<ib_cq> receive_cq;
    Held<ib_cq> send_cq;
    Held<ib_pd> pd;
    if ((receives && request.is_srq != 0 && (error = srq.take(command, srq_type, request.srq_handle)) != 0) ||
        (receives && (error = receive_cq.take(command, cq_type, request.recv_cq_handle)) != 0) ||
        (error = send_cq.take(command, cq_type, request.send_cq_handle)) != 0 ||
        (error = pd.take(command, pd_type, request.pd_handle)) != 0 ||
        (error = check_write_flags(request.create_flags)) != 0) {
        return error;
    }
    ib_qp_init_attr attr{.send_cq = send_cq.get(),
                         .recv_cq = receive_cq.get(),
                         .srq = srq.get(),
                         .cap = {request.max_send_wr, receives ? request.max_recv_wr : 0, request.max_send_sge,
                                 receives ? request.max_recv_sge : 0, request.max_inline_data},
                         .sq_sig_type = request.sq_sig_all != 0 ? IB_SIGNAL_ALL_WR : IB_SIGNAL_REQ_WR,
                         .qp_type = static_cast<ib_qp_type>(request.qp_type),
                         .create_flags = request.create_flags,
                         .source_qpn = (request.create_flags & IB_QP_CREATE_SOURCE_QPN) != 0 ? request.source_qpn : 0};
    object->report_to(nullptr, request.user_handle);
    const ib_qp* qp = make_qp(command, *object, pd.get(), attr);
    if (IS_ERR(qp)) {
        return PTR_ERR(qp);
    }
    const ib_qp_cap& cap = attr.cap;
    return command.respond(
        ib_uverbs_ex_create_qp_resp{.base = {static_cast<u32>(object->id), qp->qp_num, cap.max_send_wr, cap.max_recv_wr,
                                             cap.max_send_sge, cap.max_recv_sge, cap.max_inline_data},
                                    .response_length = command.room_for(sizeof(ib_uverbs_ex_create_qp_resp))});
}

int create_qp(Command& command) {
    ib_uverbs_create_qp request{};
    if (const int error = command.read_request(request)) {
        return error;
    }
    return create_qp_from(
        command, {request.user_handle, request.pd_handle, request.send_cq_handle, request.recv_cq_handle,
                  request.srq_handle, request.max_send_wr, request.max_recv_wr, request.max_send_sge,
                  request.max_recv_sge, request.max_inline_data, request.sq_sig_all, request.qp_type, request.is_srq});
}

int ex_create_qp(Command& command) {
    ib_uverbs_ex_create_qp request{};
    if (const int error = command.read_request(request)) {
        return error;
    }
    const bool has_unknown =
        (request.comp_mask & ~u32{IB_UVERBS_CREATE_QP_SUP_COMP_MASK}) != 0 || request.reserved != 0;
    return has_unknown ? -EINVAL : create_qp_from(command, request);
}

int read_qp_parents(const Attributes& attributes, ib_qp_init_attr& attr) {
    const bool has_pd = attributes.has(UVERBS_ATTR_CREATE_QP_PD_HANDLE);
    attr.send_cq = attributes.verbs<ib_cq>(UVERBS_ATTR_CREATE_QP_SEND_CQ_HANDLE);
    attr.recv_cq = attributes.verbs<ib_cq>(UVERBS_ATTR_CREATE_QP_RECV_CQ_HANDLE);
    attr.srq = attributes.verbs<ib_srq>(UVERBS_ATTR_CREATE_QP_SRQ_HANDLE);
    if (attr.qp_type == IB_QPT_XRC_TGT) {
        // It needs an XRC domain and nothing else.
        return has_pd || attr.send_cq != nullptr || attr.recv_cq != nullptr ? -EINVAL : -ENOENT;
    }
    const bool receives = attr.qp_type != IB_QPT_XRC_INI;
    if (!receives && attr.srq != nullptr) {
        return -EINVAL;
    }
    attr.recv_cq = receives ? attr.recv_cq : nullptr;
    return has_pd && attr.send_cq != nullptr && (!receives || attr.recv_cq != nullptr) ? 0 : -ENOENT;
}

int read_qp_flags(const Attributes& attributes, ib_qp_init_attr& attr) {
    constexpr u32 for_datagrams =
        IB_UVERBS_QP_CREATE_BLOCK_MULTICAST_LOOPBACK | IB_UVERBS_QP_CREATE_PCI_WRITE_END_PADDING;
    constexpr u32 for_raw_packets =
        for_datagrams | IB_UVERBS_QP_CREATE_SCATTER_FCS | IB_UVERBS_QP_CREATE_CVLAN_STRIPPING;
    constexpr u32 signal_all = IB_UVERBS_QP_CREATE_SQ_SIG_ALL;
    u32 allowed = signal_all;
    if (attr.qp_type == IB_QPT_UD) {
        allowed |= for_datagrams;
    } else if (attr.qp_type == IB_QPT_RAW_PACKET || attr.qp_type == IB_QPT_DRIVER) {
        allowed |= for_raw_packets;
    }
    u32 flags = 0;
    if (const int error = attributes.get_flags(UVERBS_ATTR_CREATE_QP_FLAGS, allowed, flags)) {
        return error;
    }
    attr.sq_sig_type = (flags & signal_all) != 0 ? IB_SIGNAL_ALL_WR : IB_SIGNAL_REQ_WR;
    attr.create_flags = flags & ~signal_all;
    if (attributes.has(UVERBS_ATTR_CREATE_QP_SOURCE_QPN)) {
        attr.create_flags |= IB_QP_CREATE_SOURCE_QPN;
        attr.source_qpn = static_cast<u32>(attributes.value(UVERBS_ATTR_CREATE_QP_SOURCE_QPN));
    }
    return 0;
}

int create_qp_method(Command& command) {
    const Attributes& attributes = *command.attributes;
    const u64 type = attributes.value(UVERBS_ATTR_CREATE_QP_TYPE);
    ib_uverbs_qp_cap cap{};
    int error = fetch(&cap, attributes.address(UVERBS_ATTR_CREATE_QP_CAP), sizeof(cap));
    if (error != 0 || (error = check_qp_type(type)) != 0) {
        return error;
    }
    ib_qp_init_attr attr{
        .cap = {cap.max_send_wr, cap.max_recv_wr, cap.max_send_sge, cap.max_recv_sge, cap.max_inline_data},
        .qp_type = static_cast<ib_qp_type>(type)};
    if ((error = read_qp_parents(attributes, attr)) != 0 || (error = read_qp_flags(attributes, attr)) != 0) {
        return error;
    }
    auto& object = command.created<ib_uqp_object>();
    object.report_to(attributes.object<EventFile>(UVERBS_ATTR_CREATE_QP_EVENT_FD),
                     attributes.value(UVERBS_ATTR_CREATE_QP_USER_HANDLE));
    const ib_qp* qp = make_qp(command, object, attributes.verbs<ib_pd>(UVERBS_ATTR_CREATE_QP_PD_HANDLE), attr);
    if (IS_ERR(qp)) {
        return PTR_ERR(qp);
    }
    cap = {attr.cap.max_send_wr, attr.cap.max_recv_wr, attr.cap.max_send_sge, attr.cap.max_recv_sge,
           attr.cap.max_inline_data};
    error = attributes.put(UVERBS_ATTR_CREATE_QP_RESP_CAP, cap);
    return error != 0 ? error : attributes.put(UVERBS_ATTR_CREATE_QP_RESP_QP_NUM, qp->qp_num);
}

/// A process has to leave its groups before it destroys a QP. When its file goes, we do that for it.
int uverbs_free_qp(Object& base, Removal why, ib_udata* udata) {
    auto& object = static_cast<ib_uqp_object&>(base);
    auto* qp = static_cast<ib_qp*>(object.object);
    if (why == Removal::destroy && !object.groups.empty()) {
        return kernel::refuse(-EBUSY, "it is still attached to a multicast group");
    }
    for (ib_uqp_object::Group& group : std::exchange(object.groups, {})) {
        ib_detach_mcast(qp, &group.gid, group.lid);
    }
    const int error = ib_destroy_qp_user(qp, udata);
    if (error == 0) {
        object.async_events.disconnect();
    }
    return error;
}

int destroy_qp(Command& command) {
    ib_uverbs_destroy_qp request{};
    Held<ib_qp> qp;
    int error = command.read_request(request);
    if (error != 0 || (error = qp.destroy(command, qp_type, request.qp_handle)) != 0) {
        return error;
    }
    return command.respond(ib_uverbs_destroy_qp_resp{static_cast<EventSource&>(qp.object()).async_events.reported()});
}

int destroy_qp_method(Command& command) {
    const auto& qp = *command.attributes->object<EventSource>(UVERBS_ATTR_DESTROY_QP_HANDLE);
    return command.attributes->put(UVERBS_ATTR_DESTROY_QP_RESP, qp.async_events.reported());
}

/// Joining twice is joining once. The two commands have the same request.
template <bool Join>
int change_group(Command& command) {
    ib_uverbs_attach_mcast request{};
    Held<ib_qp> qp;
    int error = command.read_request(request);
    if (error != 0 || (error = qp.take(command, qp_type, request.qp_handle)) != 0) {
        return error;
    }
    ib_uqp_object::Group group{.lid = request.mlid};
    std::memcpy(group.gid.raw, request.gid, sizeof(request.gid));
    ib_uqp_object& object = *qp->uobject;
    mutex_lock(&object.mcast_lock);
    if (!Join) {
        error = std::erase(object.groups, group) != 0 ? ib_detach_mcast(qp.get(), &group.gid, group.lid) : -EINVAL;
    } else if (std::find(object.groups.begin(), object.groups.end(), group) == object.groups.end() &&
               (error = ib_attach_mcast(qp.get(), &group.gid, group.lid)) == 0) {
        object.groups.push_back(group);
    }
    mutex_unlock(&object.mcast_lock);
    return error;
}

constexpr std::array qp_commands{
    plain<ib_uverbs_create_qp, ib_uverbs_create_qp_resp>(IB_USER_VERBS_CMD_CREATE_QP, create_qp,
                                                         has<&ib_device_ops::create_qp>)
        .with_udata(),
    plain<ib_uverbs_query_qp, ib_uverbs_query_qp_resp>(IB_USER_VERBS_CMD_QUERY_QP, query_qp,
                                                       has<&ib_device_ops::query_qp>),
    plain<ib_uverbs_modify_qp>(IB_USER_VERBS_CMD_MODIFY_QP, modify_qp, has<&ib_device_ops::modify_qp>),
    plain<ib_uverbs_destroy_qp, ib_uverbs_destroy_qp_resp>(IB_USER_VERBS_CMD_DESTROY_QP, destroy_qp),
    plain<ib_uverbs_post_send, ib_uverbs_post_send_resp>(IB_USER_VERBS_CMD_POST_SEND, post_sends,
                                                         has<&ib_device_ops::post_send>),
    plain<ib_uverbs_post_recv, ib_uverbs_post_recv_resp>(IB_USER_VERBS_CMD_POST_RECV, post_receives,
                                                         has<&ib_device_ops::post_recv>),
    plain<ib_uverbs_attach_mcast>(IB_USER_VERBS_CMD_ATTACH_MCAST, change_group<true>,
                                  has<&ib_device_ops::attach_mcast, &ib_device_ops::detach_mcast>),
    plain<ib_uverbs_detach_mcast>(IB_USER_VERBS_CMD_DETACH_MCAST, change_group<false>,
                                  has<&ib_device_ops::detach_mcast>),
    extended(IB_USER_VERBS_EX_CMD_CREATE_QP, ex_create_qp, has<&ib_device_ops::create_qp>),
    extended(IB_USER_VERBS_EX_CMD_MODIFY_QP, ex_modify_qp, has<&ib_device_ops::modify_qp>),
};

constexpr std::array qp_create_attributes{
    handle(UVERBS_ATTR_CREATE_QP_HANDLE, &qp_type, Access::create),
    handle(UVERBS_ATTR_CREATE_QP_XRCD_HANDLE, nullptr).optional(),
    handle(UVERBS_ATTR_CREATE_QP_PD_HANDLE, &pd_type).optional(),
    handle(UVERBS_ATTR_CREATE_QP_SRQ_HANDLE, &srq_type).optional(),
    handle(UVERBS_ATTR_CREATE_QP_SEND_CQ_HANDLE, &cq_type).optional(),
    handle(UVERBS_ATTR_CREATE_QP_RECV_CQ_HANDLE, &cq_type).optional(),
    handle(UVERBS_ATTR_CREATE_QP_IND_TABLE_HANDLE, nullptr).optional(),
    input<u64>(UVERBS_ATTR_CREATE_QP_USER_HANDLE),
    extensible(input<ib_uverbs_qp_cap>(UVERBS_ATTR_CREATE_QP_CAP)),
    constant(UVERBS_ATTR_CREATE_QP_TYPE),
    flag_set(UVERBS_ATTR_CREATE_QP_FLAGS).optional(),
    input<u32>(UVERBS_ATTR_CREATE_QP_SOURCE_QPN).optional(),
    handle(UVERBS_ATTR_CREATE_QP_EVENT_FD, &async_type).optional(),
    extensible(output<ib_uverbs_qp_cap>(UVERBS_ATTR_CREATE_QP_RESP_CAP)),
    output<u32>(UVERBS_ATTR_CREATE_QP_RESP_QP_NUM),
    driver_input,
    driver_output,
};
constexpr std::array qp_destroy_attributes{
    handle(UVERBS_ATTR_DESTROY_QP_HANDLE, &qp_type, Access::destroy),
    output<ib_uverbs_destroy_qp_resp>(UVERBS_ATTR_DESTROY_QP_RESP),
};
constexpr std::array qp_methods{
    Method{UVERBS_METHOD_QP_CREATE, create_qp_method, qp_create_attributes},
    Method{UVERBS_METHOD_QP_DESTROY, destroy_qp_method, qp_destroy_attributes},
};

}  // namespace

constexpr ObjectType qp_type =
    object_type<ib_uqp_object>(UVERBS_OBJECT_QP, has<&ib_device_ops::destroy_qp>, uverbs_free_qp);
constexpr Interface qp_interface{&qp_type, qp_commands, qp_methods};

}  // namespace verbsim::uapi::uverbs
