// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "uapi/uverbs/description.hpp"

#include <algorithm>

#include "uapi/uverbs/address.hpp"

namespace verbsim::uapi::uverbs {

void describe_device(ib_uverbs_query_device_resp& to, const ib_device& device, const ib_device_attr& from) {
    to.node_guid = device.node_guid;
    to.sys_image_guid = from.sys_image_guid;
    to.vendor_id = from.vendor_id;
    to.vendor_part_id = from.vendor_part_id;
    to.hw_ver = from.hw_ver;
    to.fw_ver = from.fw_ver;
    to.phys_port_cnt = static_cast<u8>(std::min(device.phys_port_cnt, 255U));
    to.device_cap_flags = static_cast<u32>(from.device_cap_flags);
    to.page_size_cap = from.page_size_cap;
    to.atomic_cap = from.atomic_cap;
    to.local_ca_ack_delay = from.local_ca_ack_delay;
    to.max_mr_size = from.max_mr_size;
    to.max_pkeys = from.max_pkeys;
    to.max_sge = static_cast<u32>(std::min(from.max_send_sge, from.max_recv_sge));

    using Response = ib_uverbs_query_device_resp;
    constexpr std::pair<u32 Response::*, int ib_device_attr::*> limits[] = {
        {&Response::max_ah, &ib_device_attr::max_ah},
        {&Response::max_cq, &ib_device_attr::max_cq},
        {&Response::max_cqe, &ib_device_attr::max_cqe},
        {&Response::max_ee, &ib_device_attr::max_ee},
        {&Response::max_ee_init_rd_atom, &ib_device_attr::max_ee_init_rd_atom},
        {&Response::max_ee_rd_atom, &ib_device_attr::max_ee_rd_atom},
        {&Response::max_mcast_grp, &ib_device_attr::max_mcast_grp},
        {&Response::max_mcast_qp_attach, &ib_device_attr::max_mcast_qp_attach},
        {&Response::max_mr, &ib_device_attr::max_mr},
        {&Response::max_mw, &ib_device_attr::max_mw},
        {&Response::max_pd, &ib_device_attr::max_pd},
        {&Response::max_qp, &ib_device_attr::max_qp},
        {&Response::max_qp_init_rd_atom, &ib_device_attr::max_qp_init_rd_atom},
        {&Response::max_qp_rd_atom, &ib_device_attr::max_qp_rd_atom},
        {&Response::max_qp_wr, &ib_device_attr::max_qp_wr},
        {&Response::max_raw_ethy_qp, &ib_device_attr::max_raw_ethy_qp},
        {&Response::max_raw_ipv6_qp, &ib_device_attr::max_raw_ipv6_qp},
        {&Response::max_rdd, &ib_device_attr::max_rdd},
        {&Response::max_res_rd_atom, &ib_device_attr::max_res_rd_atom},
        {&Response::max_sge_rd, &ib_device_attr::max_sge_rd},
        {&Response::max_srq, &ib_device_attr::max_srq},
        {&Response::max_srq_sge, &ib_device_attr::max_srq_sge},
        {&Response::max_srq_wr, &ib_device_attr::max_srq_wr},
        {&Response::max_total_mcast_qp_attach, &ib_device_attr::max_total_mcast_qp_attach},
    };
    for (const auto& [limit, source] : limits) {
        to.*limit = static_cast<u32>(from.*source);
    }
}

int describe_port(ib_device* device, u8 port, ExtendedPortResponse& response) {
    ib_port_attr attr{};
    if (const int error = ib_query_port(device, port, &attr)) {
        return error;
    }
    constexpr u32 ip_gids = IB_UVERBS_PCF_IP_BASED_GIDS;
    const bool needs_grh = verbsim_port_has(device, port, RDMA_CORE_PORT_IB_GRH_REQUIRED);
    response.legacy_resp = {.port_cap_flags = (attr.port_cap_flags & ~ip_gids) | (attr.ip_gids != 0 ? ip_gids : 0),
                            .max_msg_sz = attr.max_msg_sz,
                            .bad_pkey_cntr = attr.bad_pkey_cntr,
                            .qkey_viol_cntr = attr.qkey_viol_cntr,
                            .gid_tbl_len = static_cast<u32>(attr.gid_tbl_len),
                            .pkey_tbl_len = attr.pkey_tbl_len,
                            .lid = short_lid(*device, port, attr.lid),
                            .sm_lid = short_lid(*device, port, attr.sm_lid),
                            .state = static_cast<u8>(attr.state),
                            .max_mtu = static_cast<u8>(attr.max_mtu),
                            .active_mtu = static_cast<u8>(attr.active_mtu),
                            .lmc = attr.lmc,
                            .max_vl_num = attr.max_vl_num,
                            .sm_sl = attr.sm_sl,
                            .subnet_timeout = attr.subnet_timeout,
                            .init_type_reply = attr.init_type_reply,
                            .active_width = attr.active_width,
                            .active_speed = static_cast<u8>(std::min<u16>(attr.active_speed, IB_SPEED_NDR)),
                            .phys_state = attr.phys_state,
                            .link_layer = static_cast<u8>(rdma_port_get_link_layer(device, port)),
                            .flags = static_cast<u8>(needs_grh ? IB_UVERBS_QPF_GRH_REQUIRED : 0)};
    response.port_cap_flags2 = attr.port_cap_flags2;
    response.active_speed_ex = attr.active_speed;
    return 0;
}

}  // namespace verbsim::uapi::uverbs
