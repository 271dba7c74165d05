// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// What the user can ask about an id, in the user's structures.
#include <algorithm>
#include <cstring>

#include "uapi/ucma/context.hpp"
#include "uapi/ucma/path_record.hpp"

namespace verbsim::uapi::ucma {
namespace {

/// The padding goes to the user too.
template <class Response>
Response blank() {
    Response response;
    std::memset(&response, 0, sizeof(response));
    return response;
}

/// Older libraries have room only for the start of a response.
template <class Response>
int respond(const Command& command, UserAddress to, const Response& response) {
    return deliver(to, &response, std::min(command.output_bytes, sizeof(response)));
}

ib_user_path_rec user_form_of(const sa_path_rec& path) {
    ib_user_path_rec user{.flow_label = path.flow_label,
                          .reversible = path.reversible,
                          .mtu = path.mtu,
                          .pkey = path.pkey,
                          .hop_limit = path.hop_limit,
                          .traffic_class = path.traffic_class,
                          .numb_path = path.numb_path,
                          .sl = path.sl,
                          .mtu_selector = path.mtu_selector,
                          .rate_selector = path.rate_selector,
                          .rate = path.rate,
                          .packet_life_time_selector = path.packet_life_time_selector,
                          .packet_life_time = path.packet_life_time,
                          .preference = path.preference};
    std::memcpy(user.dgid, path.dgid.raw, sizeof(user.dgid));
    std::memcpy(user.sgid, path.sgid.raw, sizeof(user.sgid));
    return user;
}

void describe_route(rdma_cm_id& id, rdma_ucm_query_route_resp& response) {
    response.node_guid = id.device->node_guid;
    response.ibdev_index = id.device->index;
    response.port_num = static_cast<u8>(id.port_num);
    const bool over_roce = rdma_protocol_roce(id.device, id.port_num);
    if (over_roce && id.route.num_pri_alt_paths != 0) {
        response.num_paths = 1;
        response.ib_route[0] = user_form_of(*id.route.path_rec);
        return;
    }
    ib_gid source{};
    ib_gid destination{};
    rdma_read_gids(&id, &source, &destination);
    std::memcpy(response.ib_route[0].sgid, source.raw, sizeof(source));
    std::memcpy(response.ib_route[0].dgid, destination.raw, sizeof(destination));
    response.ib_route[0].pkey = over_roce ? IB_DEFAULT_PKEY_FULL : 0;
}

/// The same end of the connection, as an InfiniBand address.
IpAddress gid_form_of(rdma_cm_id& id, IpAddress address, const ib_gid& gid) {
    if (address.family() == AF_IB) {
        return address;
    }
    IpAddress other{};
    other.ib.family = AF_IB;
    other.ib.gid = gid;
    other.ib.service_id = rdma_get_service_id(&id, &address.any);
    return other;
}

int query_addresses(const Command& command, rdma_cm_id& id, UserAddress to, bool as_gids) {
    if (command.output_bytes < offsetof(rdma_ucm_query_addr_resp, ibdev_index)) {
        return -ENOSPC;
    }
    IpAddress source = address_in(id.route.addr.src_addr);
    IpAddress destination = address_in(id.route.addr.dst_addr);
    if (as_gids) {
        ib_gid source_gid{};
        ib_gid destination_gid{};
        rdma_read_gids(&id, &source_gid, &destination_gid);
        source = gid_form_of(id, source, source_gid);
        destination = gid_form_of(id, destination, destination_gid);
    }
    auto response = blank<rdma_ucm_query_addr_resp>();
    response.src_size = static_cast<u16>(address_bytes(source));
    response.dst_size = static_cast<u16>(address_bytes(destination));
    std::memcpy(&response.src_addr, &source, response.src_size);
    std::memcpy(&response.dst_addr, &destination, response.dst_size);
    if (id.device != nullptr) {
        response.node_guid = id.device->node_guid;
        response.ibdev_index = id.device->index;
        response.port_num = static_cast<u8>(id.port_num);
    }
    return respond(command, to, response);
}

int query_path(const Command& command, const rdma_cm_id& id, UserAddress to) {
    struct {
        u32 count;
        u32 reserved;
        ib_path_rec_data first;
    } response{static_cast<u32>(id.route.num_pri_alt_paths), 0, {}};
    if (command.output_bytes < sizeof(rdma_ucm_query_path_resp)) {
        return -ENOSPC;
    }
    if (response.count == 0 || command.output_bytes < sizeof(response)) {
        return deliver(to, &response, sizeof(rdma_ucm_query_path_resp));
    }
    response.first.flags = IB_PATH_GMP | IB_PATH_PRIMARY | IB_PATH_BIDIRECTIONAL;
    const WirePath wire = pack(*id.route.path_rec);
    std::memcpy(response.first.path_rec, &wire, sizeof(wire));
    return deliver(to, response);
}

ib_uverbs_qp_attr user_form_of(const ib_qp_attr& attr, int mask) {
    return {.qp_attr_mask = static_cast<u32>(mask),
            .qp_state = attr.qp_state,
            .cur_qp_state = attr.cur_qp_state,
            .path_mtu = attr.path_mtu,
            .path_mig_state = attr.path_mig_state,
            .qkey = attr.qkey,
            .rq_psn = attr.rq_psn,
            .sq_psn = attr.sq_psn,
            .dest_qp_num = attr.dest_qp_num,
            .qp_access_flags = static_cast<u32>(attr.qp_access_flags),
            .ah_attr = ucma::user_form_of(attr.ah_attr),
            .alt_ah_attr = ucma::user_form_of(attr.alt_ah_attr),
            .pkey_index = attr.pkey_index,
            .alt_pkey_index = attr.alt_pkey_index,
            .max_rd_atomic = attr.max_rd_atomic,
            .max_dest_rd_atomic = attr.max_dest_rd_atomic,
            .min_rnr_timer = attr.min_rnr_timer,
            .port_num = static_cast<u8>(attr.port_num),
            .timeout = attr.timeout,
            .retry_cnt = attr.retry_cnt,
            .rnr_retry = attr.rnr_retry,
            .alt_port_num = static_cast<u8>(attr.alt_port_num),
            .alt_timeout = attr.alt_timeout};
}

}  // namespace

ib_uverbs_ah_attr user_form_of(const rdma_ah_attr& attr) {
    ib_uverbs_ah_attr user{.sl = attr.sl,
                           .static_rate = attr.static_rate,
                           .is_global = static_cast<u8>((attr.ah_flags & IB_AH_GRH) != 0),
                           .port_num = static_cast<u8>(attr.port_num)};
    if (user.is_global != 0) {
        std::memcpy(user.grh.dgid, attr.grh.dgid.raw, sizeof(user.grh.dgid));
        user.grh.flow_label = attr.grh.flow_label;
        user.grh.sgid_index = attr.grh.sgid_index;
        user.grh.hop_limit = attr.grh.hop_limit;
        user.grh.traffic_class = attr.grh.traffic_class;
    }
    return user;
}

[[gnu::noinline]] int ucma_query_route(const Command& command, const rdma_ucm_query& request) {
    auto response = blank<rdma_ucm_query_route_resp>();
    const int error = with_locked(command, request.id, [&](Context& context) {
        rdma_cm_id& id = *context.cm_id;
        std::memcpy(&response.src_addr, &id.route.addr.src_addr, sizeof(response.src_addr));
        std::memcpy(&response.dst_addr, &id.route.addr.dst_addr, sizeof(response.dst_addr));
        if (id.device != nullptr) {
            describe_route(id, response);
        }
        return 0;
    });
    return error != 0 ? error : respond(command, request.response, response);
}

[[gnu::noinline]] int ucma_query(const Command& command, const rdma_ucm_query& request) {
    return with_locked(command, request.id, [&](Context& context) {
        if (request.option == RDMA_USER_CM_QUERY_ADDR || request.option == RDMA_USER_CM_QUERY_GID) {
            return query_addresses(command, *context.cm_id, request.response, request.option == RDMA_USER_CM_QUERY_GID);
        }
        return request.option == RDMA_USER_CM_QUERY_PATH ? query_path(command, *context.cm_id, request.response)
                                                         : -ENOSYS;
    });
}

[[gnu::noinline]] int ucma_init_qp_attr(const Command& command, const rdma_ucm_init_qp_attr& request) {
    if (request.qp_state > IB_QPS_ERR) {
        return -EINVAL;
    }
    ib_qp_attr attr{.qp_state = static_cast<ib_qp_state>(request.qp_state)};
    int mask = 0;
    const int error = with_bound(command, request.id,
                                 [&](Context& context) { return rdma_init_qp_attr(context.cm_id, &attr, &mask); });
    return error != 0 ? error : deliver(request.response, user_form_of(attr, mask));
}

}  // namespace verbsim::uapi::ucma
