// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "uapi/verb_names.hpp"

#include <fmt/core.h>
#include <rdma/ib_user_ioctl_cmds.h>
#include <rdma/ib_user_verbs.h>
#include <rdma/rdma_user_cm.h>
#include <rdma/rdma_user_ioctl_cmds.h>
#include <sys/socket.h>

#include <algorithm>

namespace verbsim::uapi {
namespace {

using Names = std::initializer_list<std::pair<unsigned, const char*>>;

constexpr Names write_commands{
    {IB_USER_VERBS_CMD_GET_CONTEXT, "ibv_open_device"},
    {IB_USER_VERBS_CMD_QUERY_DEVICE, "ibv_query_device"},
    {IB_USER_VERBS_CMD_QUERY_PORT, "ibv_query_port"},
    {IB_USER_VERBS_CMD_ALLOC_PD, "ibv_alloc_pd"},
    {IB_USER_VERBS_CMD_DEALLOC_PD, "ibv_dealloc_pd"},
    {IB_USER_VERBS_CMD_CREATE_AH, "ibv_create_ah"},
    {IB_USER_VERBS_CMD_DESTROY_AH, "ibv_destroy_ah"},
    {IB_USER_VERBS_CMD_REG_MR, "ibv_reg_mr"},
    {IB_USER_VERBS_CMD_REREG_MR, "ibv_rereg_mr"},
    {IB_USER_VERBS_CMD_DEREG_MR, "ibv_dereg_mr"},
    {IB_USER_VERBS_CMD_ALLOC_MW, "ibv_alloc_mw"},
    {IB_USER_VERBS_CMD_DEALLOC_MW, "ibv_dealloc_mw"},
    {IB_USER_VERBS_CMD_CREATE_COMP_CHANNEL, "ibv_create_comp_channel"},
    {IB_USER_VERBS_CMD_CREATE_CQ, "ibv_create_cq"},
    {IB_USER_VERBS_CMD_RESIZE_CQ, "ibv_resize_cq"},
    {IB_USER_VERBS_CMD_DESTROY_CQ, "ibv_destroy_cq"},
    {IB_USER_VERBS_CMD_POLL_CQ, "ibv_poll_cq"},
    {IB_USER_VERBS_CMD_REQ_NOTIFY_CQ, "ibv_req_notify_cq"},
    {IB_USER_VERBS_CMD_CREATE_QP, "ibv_create_qp"},
    {IB_USER_VERBS_CMD_QUERY_QP, "ibv_query_qp"},
    {IB_USER_VERBS_CMD_MODIFY_QP, "ibv_modify_qp"},
    {IB_USER_VERBS_CMD_DESTROY_QP, "ibv_destroy_qp"},
    {IB_USER_VERBS_CMD_POST_SEND, "ibv_post_send"},
    {IB_USER_VERBS_CMD_POST_RECV, "ibv_post_recv"},
    {IB_USER_VERBS_CMD_ATTACH_MCAST, "ibv_attach_mcast"},
    {IB_USER_VERBS_CMD_DETACH_MCAST, "ibv_detach_mcast"},
    {IB_USER_VERBS_CMD_CREATE_SRQ, "ibv_create_srq"},
    {IB_USER_VERBS_CMD_CREATE_XSRQ, "ibv_create_srq_ex"},
    {IB_USER_VERBS_CMD_MODIFY_SRQ, "ibv_modify_srq"},
    {IB_USER_VERBS_CMD_QUERY_SRQ, "ibv_query_srq"},
    {IB_USER_VERBS_CMD_DESTROY_SRQ, "ibv_destroy_srq"},
    {IB_USER_VERBS_CMD_POST_SRQ_RECV, "ibv_post_srq_recv"},
    {IB_USER_VERBS_CMD_OPEN_XRCD, "ibv_open_xrcd"},
    {IB_USER_VERBS_EX_CMD_CREATE_FLOW, "ibv_create_flow"},
    {IB_USER_VERBS_EX_CMD_CREATE_WQ, "ibv_create_wq"},
    {IB_USER_VERBS_EX_CMD_MODIFY_CQ, "ibv_modify_cq"},
};

constexpr unsigned method_of(unsigned object, unsigned method) {
    return object << 16U | method;
}

constexpr Names methods{
    {method_of(UVERBS_OBJECT_DEVICE, UVERBS_METHOD_GET_CONTEXT), "ibv_open_device"},
    {method_of(UVERBS_OBJECT_DEVICE, UVERBS_METHOD_QUERY_PORT), "ibv_query_port"},
    {method_of(UVERBS_OBJECT_DEVICE, UVERBS_METHOD_QUERY_GID_ENTRY), "ibv_query_gid"},
    {method_of(UVERBS_OBJECT_DEVICE, UVERBS_METHOD_QUERY_GID_TABLE), "ibv_query_gid_table"},
    {method_of(UVERBS_OBJECT_PD, UVERBS_METHOD_PD_DESTROY), "ibv_dealloc_pd"},
    {method_of(UVERBS_OBJECT_CQ, UVERBS_METHOD_CQ_CREATE), "ibv_create_cq"},
    {method_of(UVERBS_OBJECT_CQ, UVERBS_METHOD_CQ_DESTROY), "ibv_destroy_cq"},
    {method_of(UVERBS_OBJECT_QP, UVERBS_METHOD_QP_CREATE), "ibv_create_qp"},
    {method_of(UVERBS_OBJECT_QP, UVERBS_METHOD_QP_DESTROY), "ibv_destroy_qp"},
    {method_of(UVERBS_OBJECT_SRQ, UVERBS_METHOD_SRQ_CREATE), "ibv_create_srq"},
    {method_of(UVERBS_OBJECT_SRQ, UVERBS_METHOD_SRQ_DESTROY), "ibv_destroy_srq"},
    {method_of(UVERBS_OBJECT_AH, UVERBS_METHOD_AH_DESTROY), "ibv_destroy_ah"},
    {method_of(UVERBS_OBJECT_MR, UVERBS_METHOD_MR_DESTROY), "ibv_dereg_mr"},
    {method_of(UVERBS_OBJECT_MW, UVERBS_METHOD_MW_DESTROY), "ibv_dealloc_mw"},
};

constexpr Names cm_commands{
    {RDMA_USER_CM_CMD_CREATE_ID, "rdma_create_id"},
    {RDMA_USER_CM_CMD_DESTROY_ID, "rdma_destroy_id"},
    {RDMA_USER_CM_CMD_BIND_IP, "rdma_bind_addr"},
    {RDMA_USER_CM_CMD_BIND, "rdma_bind_addr"},
    {RDMA_USER_CM_CMD_RESOLVE_IP, "rdma_resolve_addr"},
    {RDMA_USER_CM_CMD_RESOLVE_ADDR, "rdma_resolve_addr"},
    {RDMA_USER_CM_CMD_RESOLVE_ROUTE, "rdma_resolve_route"},
    {RDMA_USER_CM_CMD_CONNECT, "rdma_connect"},
    {RDMA_USER_CM_CMD_LISTEN, "rdma_listen"},
    {RDMA_USER_CM_CMD_ACCEPT, "rdma_accept"},
    {RDMA_USER_CM_CMD_REJECT, "rdma_reject"},
    {RDMA_USER_CM_CMD_DISCONNECT, "rdma_disconnect"},
    {RDMA_USER_CM_CMD_INIT_QP_ATTR, "rdma_init_qp_attr"},
    {RDMA_USER_CM_CMD_GET_EVENT, "rdma_get_cm_event"},
    {RDMA_USER_CM_CMD_SET_OPTION, "rdma_set_option"},
    {RDMA_USER_CM_CMD_JOIN_IP_MCAST, "rdma_join_multicast"},
    {RDMA_USER_CM_CMD_JOIN_MCAST, "rdma_join_multicast"},
    {RDMA_USER_CM_CMD_LEAVE_MCAST, "rdma_leave_multicast"},
    {RDMA_USER_CM_CMD_MIGRATE_ID, "rdma_migrate_id"},
};

std::string name_in(Names names, unsigned number, std::string otherwise) {
    const auto* found = std::ranges::find(names, number, &std::pair<unsigned, const char*>::first);
    return found != names.end() ? found->second : std::move(otherwise);
}

std::string name_of_command(unsigned command, int error) {
    command &= IB_USER_VERBS_CMD_COMMAND_MASK;
    // That is how libibverbs finds out whether commands can go by ioctl.
    if (command == IB_USER_VERBS_CMD_QUERY_DEVICE && error == ENOSPC) {
        return "";
    }
    return name_in(write_commands, command, fmt::format("uverbs command {}", command));
}

}  // namespace

std::string name_of_failed_write(std::string_view path, UserAddress buffer, int error) {
    // Both headers start with it.
    std::uint32_t command = 0;
    if (fetch(command, buffer) != 0) {
        return "write";
    }
    if (!path.ends_with("/rdma_cm")) {
        return path.find("/uverbs") != std::string_view::npos ? name_of_command(command, error) : "";
    }
    // librdmacm tries to bind to AF_IB, to learn whether the kernel has that.
    rdma_ucm_bind bind{};
    if (command == RDMA_USER_CM_CMD_BIND && fetch(bind, buffer + sizeof(rdma_ucm_cmd_hdr)) == 0 &&
        bind.addr.ss_family == AF_IB) {
        return "";
    }
    return name_in(cm_commands, command, fmt::format("rdma_cm command {}", command));
}

std::string name_of_failed_ioctl(UserAddress argument, int error) {
    ib_uverbs_ioctl_hdr header{};
    // The first sends libibverbs to the write command, and the second is an empty GID.
    if (error == EPROTONOSUPPORT || error == ENODATA || error == ENOTTY ||
        fetch(&header, argument, sizeof(header)) != 0) {
        return "";
    }
    const unsigned method = method_of(header.object_id, header.method_id);
    for (unsigned index = 0;
         method == method_of(UVERBS_OBJECT_DEVICE, UVERBS_METHOD_INVOKE_WRITE) && index < header.num_attrs; ++index) {
        if (ib_uverbs_attr attribute{}; fetch(attribute, argument + sizeof(header) + index * sizeof(attribute)) == 0 &&
                                        attribute.attr_id == UVERBS_ATTR_WRITE_CMD) {
            return name_of_command(static_cast<unsigned>(attribute.data), error);
        }
    }
    return name_in(methods, method, fmt::format("uverbs method {} of object {}", +header.method_id, +header.object_id));
}

}  // namespace verbsim::uapi
