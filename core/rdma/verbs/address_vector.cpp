// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Address vectors: their source GID, their destination MAC address, and the reply path of a received datagram.
#include "core/rdma/verbs/address_vector.hpp"

#include <algorithm>
#include <cstring>

#include "core/base/call_as.hpp"
#include "core/check/lockdep.hpp"
#include "core/kernel/reasons.hpp"
#include "core/rdma/addr.hpp"
#include "core/rdma/verbs/objects.hpp"

namespace verbsim::rdma {
namespace {

constexpr std::size_t ipv4_offset = 20;
constexpr u16 no_vlan = 0xffff;

bool is_link_local(const ib_gid& gid) {
    return gid.global.subnet_prefix == __builtin_bswap64(0xfe80ULL << 48U);
}

int check_vector(const ib_device* device, const rdma_ah_attr& attr) {
    if (!rdma_is_port_valid(device, attr.port_num)) {
        return kernel::refuse(-EINVAL, "the address's port_num {} is no port", attr.port_num);
    }
    const bool needs_grh =
        attr.type == RDMA_AH_ATTR_TYPE_ROCE || verbsim_port_has(device, attr.port_num, RDMA_CORE_PORT_IB_GRH_REQUIRED);
    if (needs_grh && (attr.ah_flags & IB_AH_GRH) == 0) {
        return kernel::refuse(-EINVAL, "on RoCE an address needs is_global = 1 and a GID");
    }
    const ib_gid_attr* source = attr.grh.sgid_attr;
    return source == nullptr || (source->index == attr.grh.sgid_index && source->port_num == attr.port_num) ? 0
                                                                                                            : -EINVAL;
}

int resolve_unicast(rdma_ah_attr& attr, Call call) {
    const ib_gid& source = attr.grh.sgid_attr->gid;
    const ib_gid& target = attr.grh.dgid;
    if (attr.grh.sgid_attr->gid_type == IB_GID_TYPE_ROCE && is_link_local(target)) {
        const u8* id = &target.raw[8];
        const std::array<u8, 6> mac{static_cast<u8>(id[0] ^ 2U), id[1], id[2], id[5], id[6], id[7]};
        std::copy(mac.begin(), mac.end(), attr.roce.dmac);
        return 0;
    }
    const bool ipv4 = verbsim_gid_is_ipv4(&target);
    if (ipv4 != verbsim_gid_is_ipv4(&source)) {
        return kernel::refuse(-EINVAL, "the GID at sgid_index {} is {}, and dgid is not", attr.grh.sgid_index,
                              ipv4 ? "IPv6" : "IPv4");
    }
    rdma_dev_addr found;
    const int error = find_mac_address(source, attr.grh.sgid_attr, target, found, call);
    attr.grh.hop_limit = error == 0 ? static_cast<u8>(found.hoplimit) : UINT8_MAX;
    if (error != 0) {
        return kernel::refuse(
            error, "{}",
            error == -ETIMEDOUT ? "no interface that is up has the address in dgid" : "there is no route to dgid");
    }
    std::copy_n(found.dst_dev_addr, sizeof(attr.roce.dmac), attr.roce.dmac);
    return 0;
}

bool has_ipv4_checksum(const u8* header) {
    unsigned sum = 0;
    for (std::size_t offset = 0; offset < 20; offset += 2) {
        sum += header[offset] * 256U + header[offset + 1];
    }
    return sum % 0xffff == 0;
}

rdma_network_type network_of(const ib_device* device, u32 port, const ib_wc& wc, const ib_grh* grh) {
    if (!verbsim_port_has(device, port, RDMA_CORE_CAP_ETH_AH)) {
        return RDMA_NETWORK_IB;
    }
    if ((wc.wc_flags & IB_WC_WITH_NETWORK_HDR_TYPE) != 0) {
        return static_cast<rdma_network_type>(wc.network_hdr_type);
    }
    if (ib_get_rdma_header_version(reinterpret_cast<const rdma_network_hdr*>(grh)) == 4) {
        return RDMA_NETWORK_IPV4;
    }
    return grh->next_hdr == IPPROTO_UDP ? RDMA_NETWORK_IPV6 : RDMA_NETWORK_ROCE_V1;
}

/// The port's entry for the GID that a datagram was sent to.
const ib_gid_attr* find_own_gid(ib_device* device, u32 port, const ib_wc& wc, const ib_gid& gid, ib_gid_type type) {
    constexpr u64 subnet_administrator = (1ULL << 57U) | 2U;
    if (!rdma_protocol_roce(device, port)) {
        return gid.global.interface_id == __builtin_bswap64(subnet_administrator)
                   ? rdma_get_gid_attr(device, port, 0)
                   : rdma_find_gid_by_port(device, &gid, IB_GID_TYPE_IB, port, nullptr);
    }
    struct Wanted {
        ib_gid_type type;
        u16 vlan;
    } wanted{type, (wc.wc_flags & IB_WC_WITH_VLAN) != 0 ? wc.vlan_id : no_vlan};
    const auto matches = [](const ib_gid* /*gid*/, const ib_gid_attr* entry, void* context) {
        const auto& [wanted_type, wanted_vlan] = *static_cast<const Wanted*>(context);
        u16 vlan = no_vlan;
        return entry->gid_type == wanted_type && rdma_read_gid_l2_fields(entry, &vlan, nullptr) == 0 &&
               vlan == wanted_vlan;
    };
    return rdma_find_gid_by_filter(device, &gid, port, matches, &wanted);
}

int reply_vector(ib_device* device, u32 port, const ib_wc& wc, const ib_grh* grh, rdma_ah_attr& attr, Call call) {
    check::might_sleep(call);
    check::use(grh, sizeof(*grh), check::Access::read, call);
    std::memset(&attr, 0, sizeof(attr));
    attr.type = rdma_ah_find_type(device, port);
    const rdma_network_type network = network_of(device, port, wc, grh);
    ib_gid sender{};
    ib_gid receiver{};
    if (const int error =
            ib_get_gids_from_rdma_hdr(reinterpret_cast<const rdma_network_hdr*>(grh), network, &sender, &receiver)) {
        return error;
    }
    attr.sl = wc.sl;
    attr.port_num = port;
    rdma_ah_set_dlid(&attr, wc.slid);
    rdma_ah_set_path_bits(&attr, wc.dlid_path_bits);
    const bool roce = rdma_protocol_roce(device, port);
    if ((wc.wc_flags & IB_WC_GRH) == 0) {
        return roce ? -EPROTOTYPE : 0;
    }
    const ib_gid_attr* source = find_own_gid(device, port, wc, receiver, ib_network_to_gid_type(network));
    if (IS_ERR(source)) {
        return PTR_ERR(source);
    }
    const u32 first_word = __builtin_bswap32(grh->version_tclass_flow);
    rdma_move_grh_sgid_attr(&attr, &sender, first_word & IB_GRH_FLOWLABEL_MASK, 0xff,
                            static_cast<u8>(first_word >> 20U), source);
    const int error = roce ? resolve_unicast(attr, call) : 0;
    if (error != 0) {
        rdma_destroy_ah_attr(&attr);
    }
    return error;
}

}  // namespace

SourceGid::SourceGid(ib_device* device, rdma_ah_attr* attr) : attr_(attr) {
    if (attr == nullptr) {
        return;
    }
    error_ = check_vector(device, *attr);
    if (error_ != 0 || (attr->ah_flags & IB_AH_GRH) == 0 || attr->grh.sgid_attr != nullptr) {
        return;
    }
    const ib_gid_attr* source = rdma_get_gid_attr(device, attr->port_num, attr->grh.sgid_index);
    error_ =
        IS_ERR(source) ? kernel::refuse(PTR_ERR(source), "there is no GID at sgid_index {}", attr->grh.sgid_index) : 0;
    borrowed_ = error_ == 0;
    if (borrowed_) {
        attr->grh.sgid_attr = source;
    }
}

SourceGid::~SourceGid() {
    if (borrowed_) {
        rdma_destroy_ah_attr(attr_);
    }
}

void SourceGid::store_in(const ib_gid_attr*& reference) const {
    if (attr_ == nullptr) {
        return;
    }
    if (reference != nullptr) {
        rdma_put_gid_attr(reference);
    }
    reference = (attr_->ah_flags & IB_AH_GRH) != 0 ? attr_->grh.sgid_attr : nullptr;
    if (reference != nullptr) {
        rdma_hold_gid_attr(reference);
    }
}

bool is_multicast(const ib_gid& gid) {
    return gid.raw[0] == 0xff || (verbsim_gid_is_ipv4(&gid) && gid.raw[12] >> 4U == 0xe);
}

int resolve_dmac(rdma_ah_attr& attr) {
    const ib_gid& group = attr.grh.dgid;
    if (!is_multicast(group)) {
        return resolve_unicast(attr, caller("ib_resolve_eth_dmac"));
    }
    using Mac = std::array<u8, 6>;
    const u8* low = &group.raw[12];
    const Mac mac = verbsim_gid_is_ipv4(&group) ? Mac{0x01, 0x00, 0x5e, static_cast<u8>(low[1] & 0x7fU), low[2], low[3]}
                                                : Mac{0x33, 0x33, low[0], low[1], low[2], low[3]};
    std::copy(mac.begin(), mac.end(), attr.roce.dmac);
    return 0;
}

extern "C" {

void rdma_destroy_ah_attr(rdma_ah_attr* attr) {
    if (const ib_gid_attr* source = std::exchange(attr->grh.sgid_attr, nullptr)) {
        rdma_put_gid_attr(source);
    }
}

void rdma_copy_ah_attr(rdma_ah_attr* to, const rdma_ah_attr* from) {
    *to = *from;
    if (to->grh.sgid_attr != nullptr) {
        rdma_hold_gid_attr(to->grh.sgid_attr);
    }
}

void rdma_replace_ah_attr(rdma_ah_attr* to, const rdma_ah_attr* from) {
    rdma_destroy_ah_attr(to);
    rdma_copy_ah_attr(to, from);
}

void rdma_move_ah_attr(rdma_ah_attr* to, rdma_ah_attr* from) {
    rdma_destroy_ah_attr(to);
    *to = *from;
    from->grh.sgid_attr = nullptr;
}

void rdma_move_grh_sgid_attr(rdma_ah_attr* attr, ib_gid* dgid, u32 flow_label, u8 hop_limit, u8 traffic_class,
                             const ib_gid_attr* sgid_attr) {
    rdma_ah_set_grh(attr, dgid, flow_label, static_cast<u8>(sgid_attr->index), hop_limit, traffic_class);
    attr->grh.sgid_attr = sgid_attr;
}

// The bytes before an IPv4 header are undefined and may look like a GRH, so its checksum decides.
int ib_get_rdma_header_version(const rdma_network_hdr* header) {
    const auto* bytes = reinterpret_cast<const u8*>(header);
    const u8* ipv4 = bytes + ipv4_offset;
    if (bytes[0] >> 4U != 6) {
        return ipv4[0] >> 4U == 4 ? 4 : 0;
    }
    return (ipv4[0] & 0xfU) == 5 && has_ipv4_checksum(ipv4) ? 4 : 6;
}

int ib_get_gids_from_rdma_hdr(const rdma_network_hdr* header, rdma_network_type network, ib_gid* sgid, ib_gid* dgid) {
    if (sgid == nullptr || dgid == nullptr || static_cast<unsigned>(network) > RDMA_NETWORK_IPV6) {
        return -EINVAL;
    }
    const auto* bytes = reinterpret_cast<const u8*>(header);
    if (network != RDMA_NETWORK_IPV4) {
        std::memcpy(sgid, bytes + offsetof(ib_grh, sgid), sizeof(*sgid));
        std::memcpy(dgid, bytes + offsetof(ib_grh, dgid), sizeof(*dgid));
        return 0;
    }
    const auto mapped = [](const u8* address) {
        return ib_gid{
            .raw = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff, address[0], address[1], address[2], address[3]}};
    };
    *sgid = mapped(bytes + ipv4_offset + 12);
    *dgid = mapped(bytes + ipv4_offset + 16);
    return 0;
}

int ib_init_ah_attr_from_wc(ib_device* device, u32 port, const ib_wc* wc, const ib_grh* grh, rdma_ah_attr* attr) {
    return reply_vector(device, port, *wc, grh, *attr, caller());
}

ib_ah* ib_create_ah_from_wc(ib_pd* pd, const ib_wc* wc, const ib_grh* grh, u32 port) {
    const Call call = caller();
    rdma_ah_attr attr{};
    if (const int error = reply_vector(pd->device, port, *wc, grh, attr, call)) {
        return ERR_PTR<ib_ah>(error);
    }
    ib_ah* ah = call_as(call, rdma_create_ah, pd, &attr, RDMA_CREATE_AH_SLEEPABLE);
    rdma_destroy_ah_attr(&attr);
    return ah;
}

}  // extern "C"

VERBSIM_EXPORT(rdma_destroy_ah_attr);
VERBSIM_EXPORT(rdma_copy_ah_attr);
VERBSIM_EXPORT(rdma_replace_ah_attr);
VERBSIM_EXPORT(rdma_move_ah_attr);
VERBSIM_EXPORT(rdma_move_grh_sgid_attr);
VERBSIM_EXPORT(ib_get_rdma_header_version);
VERBSIM_EXPORT(ib_get_gids_from_rdma_hdr);
VERBSIM_EXPORT(ib_init_ah_attr_from_wc);
VERBSIM_EXPORT(ib_create_ah_from_wc);

}  // namespace verbsim::rdma
