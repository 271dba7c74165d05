// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// What a mock device says about itself and its port.
#include <algorithm>
#include <climits>

#include "core/kernel/net/netdev.hpp"
#include "drivers/mock/objects.hpp"

namespace verbsim::drivers::mock {
namespace {

/// Ethernet's MTU must also hold the longest IP, UDP and transport headers.
constexpr int header_room_bytes = 80;

int clamped(std::uint64_t count) {
    return static_cast<int>(std::min<std::uint64_t>(count, INT_MAX));
}

bool is_iwarp(const Traits& traits) {
    return traits.transport == Transport::iwarp;
}

std::uint64_t capability_flags(const Traits& traits) {
    const Capabilities& has = traits.capabilities;
    const auto when = [](bool present, std::uint64_t flags) { return present ? flags : 0; };
    return when(!is_iwarp(traits), IB_DEVICE_BAD_PKEY_CNTR | IB_DEVICE_BAD_QKEY_CNTR | IB_DEVICE_UD_AV_PORT_ENFORCE |
                                       IB_DEVICE_PORT_ACTIVE_EVENT | IB_DEVICE_SYS_IMAGE_GUID |
                                       IB_DEVICE_RC_RNR_NAK_GEN) |
           when(has.path_migration, IB_DEVICE_AUTO_PATH_MIG | IB_DEVICE_CHANGE_PHY_PORT) |
           when(has.srq && has.srq_resize, IB_DEVICE_SRQ_RESIZE) |
           when(has.memory_windows, IB_DEVICE_MEM_WINDOW | IB_DEVICE_MEM_WINDOW_TYPE_2B) |
           when(has.fast_registration, IB_DEVICE_MEM_MGT_EXTENSIONS) | when(has.flush_global, IB_DEVICE_FLUSH_GLOBAL) |
           when(has.flush_persistent, IB_DEVICE_FLUSH_PERSISTENT) | when(has.atomic_write, IB_DEVICE_ATOMIC_WRITE);
}

int query_device(ib_device* device, ib_device_attr* attributes, ib_udata* udata) {
    if (udata != nullptr && (udata->inlen != 0 || udata->outlen != 0)) {
        return -EINVAL;
    }
    const Traits& traits = driver_of(device).adapter.traits;
    const Limits& limits = traits.limits;
    const Capabilities& has = traits.capabilities;
    ib_device_attr& out = *attributes = {};
    out.sys_image_guid = device->node_guid;
    out.vendor_id = limits.vendor_id;
    out.vendor_part_id = limits.vendor_part_id;
    out.device_cap_flags = capability_flags(traits);
    out.kernel_cap_flags = IBK_ALLOW_USER_UNREG;
    out.max_mr_size = UINT64_MAX;
    out.page_size_cap = 0xffff'f000;
    out.max_qp = clamped(limits.max_qp);
    out.max_qp_wr = clamped(limits.max_qp_wr);
    out.max_send_sge = clamped(limits.max_send_sge);
    out.max_recv_sge = clamped(limits.max_recv_sge);
    out.max_sge_rd = clamped(limits.max_sge_rd);
    out.max_cq = clamped(limits.max_cq);
    out.max_cqe = clamped(limits.max_cqe);
    out.max_mr = clamped(limits.max_mr);
    out.max_pd = clamped(limits.max_pd);
    out.max_ah = clamped(limits.max_ah);
    out.max_qp_rd_atom = clamped(limits.max_qp_rd_atom);
    out.max_qp_init_rd_atom = clamped(limits.max_qp_init_rd_atom);
    out.max_res_rd_atom = clamped(std::uint64_t{limits.max_qp} * limits.max_qp_rd_atom);
    out.atomic_cap = has.atomics ? IB_ATOMIC_HCA : IB_ATOMIC_NONE;
    out.max_mw = has.memory_windows ? clamped(limits.max_mw) : 0;
    out.max_fast_reg_page_list_len = has.fast_registration ? limits.max_fast_reg_page_list_len : 0;
    if (has.multicast) {
        out.max_mcast_grp = clamped(limits.max_mcast_grp);
        out.max_mcast_qp_attach = clamped(limits.max_mcast_qp_attach);
        out.max_total_mcast_qp_attach = clamped(std::uint64_t{limits.max_mcast_grp} * limits.max_mcast_qp_attach);
    }
    if (has.srq) {
        out.max_srq = clamped(limits.max_srq);
        out.max_srq_wr = clamped(limits.max_srq_wr);
        out.max_srq_sge = clamped(limits.max_srq_sge);
    }
    if (!is_iwarp(traits)) {
        out.max_pkeys = 1;
        out.local_ca_ack_delay = 15;
    }
    return 0;
}

int modify_device(ib_device* device, int mask, ib_device_modify* changes) {
    if ((mask & ~IB_DEVICE_MODIFY_NODE_DESC) != 0) {
        return -EOPNOTSUPP;
    }
    if (mask != 0) {
        const AdapterLock lock(driver_of(device).adapter, module_call("ib_modify_device"));
        std::ranges::copy(changes->node_desc, device->node_desc);
    }
    return 0;
}

int query_port(ib_device* device, std::uint32_t port, ib_port_attr* attributes) {
    if (port != only_port) {
        return -EINVAL;
    }
    Driver& driver = driver_of(device);
    const Traits& traits = driver.adapter.traits;
    const AdapterLock lock(driver.adapter, module_call("ib_query_port"), engine::Action::read);
    ib_port_attr& out = *attributes = {};
    out.state = driver.port_active ? IB_PORT_ACTIVE : IB_PORT_DOWN;
    out.phys_state = driver.port_active ? IB_PORT_PHYS_STATE_LINK_UP : IB_PORT_PHYS_STATE_DISABLED;
    out.max_mtu = ib_mtu_int_to_enum(clamped(traits.limits.max_mtu));
    out.active_mtu = ib_mtu_int_to_enum(clamped(driver.adapter.active_mtu));
    out.gid_tbl_len = clamped(traits.limits.gid_tbl_len);
    out.port_cap_flags = IB_PORT_CM_SUP | (is_iwarp(traits) ? IB_PORT_DEVICE_MGMT_SUP : 0);
    out.max_msg_sz = traits.limits.max_msg_sz;
    out.active_width = IB_WIDTH_1X;
    out.active_speed = IB_SPEED_FDR10;
    if (!is_iwarp(traits)) {
        out.ip_gids = 1;
        out.pkey_tbl_len = 1;
        out.max_vl_num = 1;
        out.bad_pkey_cntr = driver.adapter.pkey_violations;
        out.qkey_viol_cntr = driver.adapter.qkey_violations;
    }
    return 0;
}

int get_port_immutable(ib_device* device, std::uint32_t /*port*/, ib_port_immutable* immutable) {
    const Traits& traits = driver_of(device).adapter.traits;
    const bool iwarp = is_iwarp(traits);
    immutable->pkey_tbl_len = iwarp ? 0 : 1;
    immutable->gid_tbl_len = clamped(traits.limits.gid_tbl_len);
    immutable->core_cap_flags = iwarp ? RDMA_CORE_PORT_IWARP : RDMA_CORE_PORT_IBA_ROCE_UDP_ENCAP;
    immutable->max_mad_size = iwarp ? 0 : IB_MGMT_MAD_SIZE;
    return 0;
}

int query_pkey(ib_device* /*device*/, std::uint32_t port, std::uint16_t index, std::uint16_t* pkey) {
    if (port != only_port || index != 0) {
        return -EINVAL;
    }
    *pkey = IB_DEFAULT_PKEY_FULL;
    return 0;
}

/// An iWARP port's first GID is its MAC address.
int query_iwarp_gid(ib_device* device, std::uint32_t /*port*/, int index, ib_gid* gid) {
    *gid = {};
    if (index == 0) {
        std::copy_n(driver_of(device).netdev.dev_addr, ETH_ALEN, gid->raw);
    }
    return 0;
}

rdma_link_layer get_link_layer(ib_device* /*device*/, std::uint32_t /*port*/) {
    return IB_LINK_LAYER_ETHERNET;
}

}  // namespace

ib_mtu active_mtu_of(const Driver& driver) {
    return ib_mtu_int_to_enum(
        std::min(clamped(driver.netdev.mtu) - header_room_bytes, clamped(driver.adapter.traits.limits.max_mtu)));
}

void add_query_ops(ib_device_ops& ops, const Traits& traits) {
    ops.query_device = query_device;
    ops.query_port = query_port;
    ops.get_port_immutable = get_port_immutable;
    ops.get_link_layer = get_link_layer;
    if (is_iwarp(traits)) {
        ops.query_gid = query_iwarp_gid;
    } else {
        ops.query_pkey = query_pkey;
        ops.modify_device = modify_device;
    }
}

}  // namespace verbsim::drivers::mock
