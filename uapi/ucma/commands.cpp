// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Decoding a `write`, and the commands that go straight to rdma_cm.
#include <algorithm>

#include "core/abi/rdma/ib_cm.h"
#include "core/kernel/reasons.hpp"
#include "uapi/services.hpp"
#include "uapi/ucma/context.hpp"

namespace verbsim::uapi::ucma {
namespace {

/// net.rdma_ucm.max_backlog.
constexpr u32 max_backlog = 1024;

[[gnu::noinline]] int ucma_create_id(const Command& command, const rdma_ucm_create_id& request) {
    auto qp_type = static_cast<ib_qp_type>(request.qp_type);
    if (request.ps == RDMA_PS_TCP) {
        qp_type = IB_QPT_RC;
    } else if (request.ps == RDMA_PS_UDP || request.ps == RDMA_PS_IPOIB) {
        qp_type = IB_QPT_UD;
    } else if (request.ps != RDMA_PS_IB) {
        return -EINVAL;
    }
    Context* context = ucma_alloc_ctx();
    if (context == nullptr) {
        return -ENOMEM;
    }
    move_to_channel(*context, command.channel);
    context->user_id = request.uid;
    context->cm_id =
        rdma_create_user_id(ucma_event_handler, context, static_cast<rdma_ucm_port_space>(request.ps), qp_type);
    if (const int error = deliver(request.response, rdma_ucm_create_id_resp{context->id})) {
        ucma_destroy_private_ctx(*context);
        return error;
    }
    const MutexGuard held(command.channel.mut);
    ucma_finish_ctx(*context);
    return 0;
}

[[gnu::noinline]] int ucma_destroy_id(const Command& command, const rdma_ucm_destroy_id& request) {
    Context* context = nullptr;
    {
        const kernel::SpinlockGuard held(tables().contexts.xa_lock);
        context = find_context(request.id, command.channel);
        if (IS_ERR(context)) {
            return PTR_ERR(context);
        }
        withdraw(*context);
    }
    return deliver(request.response, rdma_ucm_destroy_id_resp{ucma_destroy_private_ctx(*context)});
}

int bind_to(const Command& command, u32 id, IpAddress address) {
    return with_locked(command, id, [&](Context& context) {
        rdma::cma::allow_low_ports(*context.cm_id, kernel::is_privileged());
        return rdma_bind_addr(context.cm_id, &address.any);
    });
}

[[gnu::noinline]] int ucma_bind_ip(const Command& command, const rdma_ucm_bind_ip& request) {
    return address_bytes(request.addr) != 0 ? bind_to(command, request.id, address_in(request.addr)) : -EINVAL;
}

[[gnu::noinline]] int ucma_bind(const Command& command, const rdma_ucm_bind& request) {
    if (request.reserved != 0 || request.addr_size == 0 || request.addr_size != address_bytes(request.addr)) {
        return -EINVAL;
    }
    return bind_to(command, request.id, address_in(request.addr));
}

template <class Request>
int resolve(const Command& command, const Request& request) {
    IpAddress source = address_in(request.src_addr);
    const IpAddress destination = address_in(request.dst_addr);
    return with_locked(command, request.id, [&](Context& context) {
        rdma::cma::allow_low_ports(*context.cm_id, kernel::is_privileged());
        return rdma_resolve_addr(context.cm_id, &source.any, &destination.any, request.timeout_ms);
    });
}

[[gnu::noinline]] int ucma_resolve_ip(const Command& command, const rdma_ucm_resolve_ip& request) {
    if ((request.src_addr.sin6_family != AF_UNSPEC && address_bytes(request.src_addr) == 0) ||
        address_bytes(request.dst_addr) == 0) {
        return -EINVAL;
    }
    return resolve(command, request);
}

[[gnu::noinline]] int ucma_resolve_addr(const Command& command, const rdma_ucm_resolve_addr& request) {
    if (request.reserved != 0 || (request.src_size != 0 && request.src_size != address_bytes(request.src_addr)) ||
        request.dst_size == 0 || request.dst_size != address_bytes(request.dst_addr)) {
        return -EINVAL;
    }
    return resolve(command, request);
}

[[gnu::noinline]] int ucma_resolve_route(const Command& command, const rdma_ucm_resolve_route& request) {
    return with_bound(command, request.id,
                      [&](Context& context) { return rdma_resolve_route(context.cm_id, request.timeout_ms); });
}

[[gnu::noinline]] int ucma_listen(const Command& command, const rdma_ucm_listen& request) {
    const auto backlog = static_cast<int>(request.backlog == 0 ? max_backlog : std::min(request.backlog, max_backlog));
    return with_locked(command, request.id, [&](Context& context) {
        context.backlog = backlog;
        return rdma_listen(context.cm_id, backlog);
    });
}

rdma_conn_param kernel_form_of(const rdma_ucm_conn_param& parameters) {
    constexpr u32 qp_number_mask = 0xffffff;
    return {.private_data = parameters.private_data,
            .private_data_len = parameters.private_data_len,
            .responder_resources = parameters.responder_resources,
            .initiator_depth = parameters.initiator_depth,
            .flow_control = parameters.flow_control,
            .retry_count = parameters.retry_count,
            .rnr_retry_count = parameters.rnr_retry_count,
            .srq = parameters.srq,
            .qp_num = parameters.qp_num & qp_number_mask};
}

/// Older libraries leave out `ece`, the last member.
template <class Request>
int fetch_with_optional_ece(const Command& command, Request& request) {
    if (command.input_bytes < offsetof(Request, ece)) {
        return -EINVAL;
    }
    return fetch(&request, command.input,
                 command.input_bytes < sizeof(Request) ? offsetof(Request, ece) : sizeof(Request));
}

[[gnu::noinline]] int ucma_connect(const Command& command) {
    rdma_ucm_connect request{};
    if (const int error = fetch_with_optional_ece(command, request)) {
        return error;
    }
    if (request.conn_param.valid == 0) {
        return -EINVAL;
    }
    rdma_conn_param parameters = kernel_form_of(request.conn_param);
    return with_bound(command, request.id,
                      [&](Context& context) { return rdma_connect_ece(context.cm_id, &parameters, &request.ece); });
}

[[gnu::noinline]] int ucma_accept(const Command& command) {
    rdma_ucm_accept request{};
    if (const int error = fetch_with_optional_ece(command, request)) {
        return error;
    }
    // Without parameters it is the active side's answer to the peer's accept.
    const bool passive = request.conn_param.valid != 0;
    rdma_conn_param parameters = kernel_form_of(request.conn_param);
    return with_bound(command, request.id, [&](Context& context) {
        rdma_lock_handler(context.cm_id);
        const int error = rdma_accept_ece(context.cm_id, passive ? &parameters : nullptr, &request.ece);
        if (error == 0 && passive) {
            context.user_id = request.uid;
        }
        rdma_unlock_handler(context.cm_id);
        return error;
    });
}

[[gnu::noinline]] int ucma_reject(const Command& command, const rdma_ucm_reject& request) {
    const u8 reason = request.reason != 0 ? request.reason : u8{IB_CM_REJ_CONSUMER_DEFINED};
    if (reason != IB_CM_REJ_CONSUMER_DEFINED && reason != IB_CM_REJ_VENDOR_OPTION_NOT_SUPPORTED) {
        return -EINVAL;
    }
    return with_bound(command, request.id, [&](Context& context) {
        return rdma_reject(context.cm_id, request.private_data, request.private_data_len, reason);
    });
}

[[gnu::noinline]] int ucma_disconnect(const Command& command, const rdma_ucm_disconnect& request) {
    return with_bound(command, request.id, [](Context& context) { return rdma_disconnect(context.cm_id); });
}

[[gnu::noinline]] int ucma_notify(const Command& command, const rdma_ucm_notify& request) {
    // rdma_cm tells only this event from all others.
    const ib_event_type event = request.event == IB_EVENT_COMM_EST ? IB_EVENT_COMM_EST : IB_EVENT_CQ_ERR;
    return with_bound(command, request.id, [&](Context& context) { return rdma_notify(context.cm_id, event); });
}

/// Like Linux, it reads the whole request, however short the header says that it is.
template <class Request>
int run(const Command& command, int (*handler)(const Command&, const Request&), std::size_t least_output_bytes = 0) {
    if (command.output_bytes < least_output_bytes) {
        return -ENOSPC;
    }
    Request request{};
    const int error = fetch(request, command.input);
    return error != 0 ? error : handler(command, request);
}

int dispatch(u32 number, const Command& command) {
    switch (number) {
        case RDMA_USER_CM_CMD_CREATE_ID:
            return run(command, ucma_create_id, sizeof(rdma_ucm_create_id_resp));
        case RDMA_USER_CM_CMD_DESTROY_ID:
            return run(command, ucma_destroy_id, sizeof(rdma_ucm_destroy_id_resp));
        case RDMA_USER_CM_CMD_BIND_IP:
            return run(command, ucma_bind_ip);
        case RDMA_USER_CM_CMD_RESOLVE_IP:
            return run(command, ucma_resolve_ip);
        case RDMA_USER_CM_CMD_RESOLVE_ROUTE:
            return run(command, ucma_resolve_route);
        case RDMA_USER_CM_CMD_QUERY_ROUTE:
            return run(command, ucma_query_route, offsetof(rdma_ucm_query_route_resp, ibdev_index));
        case RDMA_USER_CM_CMD_CONNECT:
            return ucma_connect(command);
        case RDMA_USER_CM_CMD_LISTEN:
            return run(command, ucma_listen);
        case RDMA_USER_CM_CMD_ACCEPT:
            return ucma_accept(command);
        case RDMA_USER_CM_CMD_REJECT:
            return run(command, ucma_reject);
        case RDMA_USER_CM_CMD_DISCONNECT:
            return run(command, ucma_disconnect);
        case RDMA_USER_CM_CMD_INIT_QP_ATTR:
            return run(command, ucma_init_qp_attr, sizeof(ib_uverbs_qp_attr));
        case RDMA_USER_CM_CMD_GET_EVENT:
            return run(command, ucma_get_event, offsetof(rdma_ucm_event_resp, reserved));
        case RDMA_USER_CM_CMD_GET_OPTION:
            return -ENOSYS;
        case RDMA_USER_CM_CMD_SET_OPTION:
            return run(command, ucma_set_option);
        case RDMA_USER_CM_CMD_NOTIFY:
            return run(command, ucma_notify);
        case RDMA_USER_CM_CMD_JOIN_IP_MCAST:
            return run(command, ucma_join_ip_multicast);
        case RDMA_USER_CM_CMD_LEAVE_MCAST:
            return run(command, ucma_leave_multicast, sizeof(rdma_ucm_destroy_id_resp));
        case RDMA_USER_CM_CMD_MIGRATE_ID:
            return run(command, ucma_migrate_id);
        case RDMA_USER_CM_CMD_QUERY:
            return run(command, ucma_query);
        case RDMA_USER_CM_CMD_BIND:
            return run(command, ucma_bind);
        case RDMA_USER_CM_CMD_RESOLVE_ADDR:
            return run(command, ucma_resolve_addr);
        case RDMA_USER_CM_CMD_JOIN_MCAST:
            return run(command, ucma_join_multicast);
        default:
            return -EINVAL;
    }
}

}  // namespace

long Channel::write(UserAddress buffer, std::size_t bytes, bool nonblocking) {
    if (credentials_ != kernel::current_credentials()) {
        return kernel::refuse(-EACCES, "the file was opened by another process, or before a fork or an exec");
    }
    rdma_ucm_cmd_hdr header{};
    if (const int error = bytes < sizeof(header) ? -EINVAL : fetch(header, buffer)) {
        return error;
    }
    if (sizeof(header) + header.in > bytes) {
        return -EINVAL;
    }
    const int error = dispatch(header.cmd, {*this, buffer + sizeof(header), header.in, header.out, nonblocking});
    return error != 0 ? error : static_cast<long>(bytes);
}

}  // namespace verbsim::uapi::ucma
