// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/workloads/clients/connections.hpp"

#include <netinet/in.h>

// It has to follow the C library's headers.
#include <rdma/rdma_user_cm.h>

#include <cstring>

namespace verbsim::sim {
namespace {

constexpr u32 resolve_timeout_ms = 500;

__kernel_sockaddr_storage socket_address(__be32 address, u16 port) {
    const sockaddr_in given{AF_INET, htons(port), {address}};
    __kernel_sockaddr_storage storage{};
    std::memcpy(&storage, &given, sizeof(given));
    return storage;
}

rdma_ucm_conn_param terms_for(u32 qp_number, const std::array<u64, 2>& greeting) {
    rdma_ucm_conn_param terms{.qp_num = qp_number,
                              .private_data_len = sizeof(greeting),
                              .responder_resources = 1,
                              .initiator_depth = 1,
                              .retry_count = 1,
                              .rnr_retry_count = 1,
                              .valid = 1};
    std::memcpy(terms.private_data, greeting.data(), sizeof(greeting));
    return terms;
}

}  // namespace

int Connections::command(u32 number, std::span<const std::byte> request, std::span<std::byte> response,
                         std::size_t response_at) {
    const rdma_ucm_cmd_hdr header{number, static_cast<u16>(request.size()), static_cast<u16>(response.size())};
    const u64 answer = caller.reserve(response.size());
    const UserAddress start = caller.place(bytes_of(header));
    const UserAddress body = caller.place(request);
    if (!response.empty()) {
        caller.process.poke(body + response_at, answer);
    }
    const int error = caller.write(descriptor, start);
    caller.process.read(answer, response);
    return error;
}

int Connections::create_id(bool for_datagrams) {
    const rdma_ucm_create_id request{.uid = 1, .ps = static_cast<u16>(for_datagrams ? RDMA_PS_UDP : RDMA_PS_TCP)};
    int id = 0;
    const int error =
        command(RDMA_USER_CM_CMD_CREATE_ID, bytes_of(request), room_of(id), offsetof(rdma_ucm_create_id, response));
    return error != 0 ? error : id;
}

int Connections::destroy_id(int id) {
    u32 events = 0;
    return command(RDMA_USER_CM_CMD_DESTROY_ID, bytes_of(rdma_ucm_destroy_id{.id = static_cast<u32>(id)}),
                   room_of(events));
}

int Connections::bind(int id, __be32 address, u16 port) {
    return command(RDMA_USER_CM_CMD_BIND, bytes_of(rdma_ucm_bind{static_cast<u32>(id), sizeof(sockaddr_in), 0,
                                                                 socket_address(address, port)}));
}

int Connections::listen(int id) {
    return command(RDMA_USER_CM_CMD_LISTEN, bytes_of(rdma_ucm_listen{static_cast<u32>(id), 1}));
}

int Connections::resolve_address(int id, __be32 address, u16 port) {
    return command(RDMA_USER_CM_CMD_RESOLVE_ADDR,
                   bytes_of(rdma_ucm_resolve_addr{.id = static_cast<u32>(id),
                                                  .timeout_ms = resolve_timeout_ms,
                                                  .dst_size = sizeof(sockaddr_in),
                                                  .dst_addr = socket_address(address, port)}));
}

int Connections::resolve_route(int id) {
    return command(RDMA_USER_CM_CMD_RESOLVE_ROUTE,
                   bytes_of(rdma_ucm_resolve_route{static_cast<u32>(id), resolve_timeout_ms}));
}

int Connections::qp_attributes(int id, u32 state, ib_uverbs_qp_attr& attr) {
    return command(RDMA_USER_CM_CMD_INIT_QP_ATTR, bytes_of(rdma_ucm_init_qp_attr{0, static_cast<u32>(id), state}),
                   room_of(attr));
}

int Connections::connect(int id, u32 qp_number, const std::array<u64, 2>& greeting) {
    return command(RDMA_USER_CM_CMD_CONNECT,
                   bytes_of(rdma_ucm_connect{terms_for(qp_number, greeting), static_cast<u32>(id)}));
}

int Connections::accept(int id, u32 qp_number, const std::array<u64, 2>& greeting) {
    return command(RDMA_USER_CM_CMD_ACCEPT,
                   bytes_of(rdma_ucm_accept{1, terms_for(qp_number, greeting), static_cast<u32>(id)}));
}

int Connections::establish(int id) {
    return command(RDMA_USER_CM_CMD_ACCEPT, bytes_of(rdma_ucm_accept{.id = static_cast<u32>(id)}));
}

int Connections::disconnect(int id) {
    return command(RDMA_USER_CM_CMD_DISCONNECT, bytes_of(id));
}

int Connections::next_event(CmEvent& event) {
    rdma_ucm_event_resp response{};
    const int error = command(RDMA_USER_CM_CMD_GET_EVENT, bytes_of(rdma_ucm_get_event{}), room_of(response));
    event = {static_cast<int>(response.id), response.event};
    std::memcpy(event.greeting.data(), response.param.conn.private_data, sizeof(event.greeting));
    return error;
}

}  // namespace verbsim::sim
