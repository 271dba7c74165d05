// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "uapi/ucma/path_record.hpp"

#include <endian.h>

#include <bit>

namespace verbsim::uapi::ucma {
namespace {

constexpr unsigned selector_shift = 6;
constexpr unsigned selected_mask = 0x3f;
constexpr u32 flow_label_mask = 0xfffff;

u8 selected(u8 selector, u8 value) {
    return static_cast<u8>(selector << selector_shift | (value & selected_mask));
}

}  // namespace

WirePath pack(const sa_path_rec& path) {
    return {.service_id = path.service_id,
            .dgid = std::bit_cast<std::array<u8, 16>>(path.dgid),
            .sgid = std::bit_cast<std::array<u8, 16>>(path.sgid),
            .flow_label_and_hop_limit = htobe32((be32toh(path.flow_label) & flow_label_mask) << 8U | path.hop_limit),
            .traffic_class = path.traffic_class,
            .reversible_and_count = static_cast<u8>(path.reversible << 7U | (path.numb_path & 0x7fU)),
            .pkey = path.pkey,
            .qos_class_and_level = htobe16(static_cast<u16>(be16toh(path.qos_class) << 4U | (path.sl & 0xfU))),
            .mtu = selected(path.mtu_selector, path.mtu),
            .rate = selected(path.rate_selector, path.rate),
            .packet_life_time = selected(path.packet_life_time_selector, path.packet_life_time),
            .preference = path.preference};
}

sa_path_rec unpack(const WirePath& wire) {
    const u32 flow_and_hops = be32toh(wire.flow_label_and_hop_limit);
    const u16 class_and_level = be16toh(wire.qos_class_and_level);
    return {.dgid = std::bit_cast<ib_gid>(wire.dgid),
            .sgid = std::bit_cast<ib_gid>(wire.sgid),
            .service_id = wire.service_id,
            .flow_label = htobe32(flow_and_hops >> 8U & flow_label_mask),
            .hop_limit = static_cast<u8>(flow_and_hops),
            .traffic_class = wire.traffic_class,
            .reversible = static_cast<u8>(wire.reversible_and_count >> 7U),
            .numb_path = static_cast<u8>(wire.reversible_and_count & 0x7fU),
            .pkey = wire.pkey,
            .qos_class = htobe16(static_cast<u16>(class_and_level >> 4U)),
            .sl = static_cast<u8>(class_and_level & 0xfU),
            .mtu_selector = static_cast<u8>(wire.mtu >> selector_shift),
            .mtu = static_cast<u8>(wire.mtu & selected_mask),
            .rate_selector = static_cast<u8>(wire.rate >> selector_shift),
            .rate = static_cast<u8>(wire.rate & selected_mask),
            .packet_life_time_selector = static_cast<u8>(wire.packet_life_time >> selector_shift),
            .packet_life_time = static_cast<u8>(wire.packet_life_time & selected_mask),
            .preference = wire.preference};
}

}  // namespace verbsim::uapi::ucma
