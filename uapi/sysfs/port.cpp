// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// A port's directory: its attributes, its tables and its counters.
#include <cerrno>
#include <charconv>

#include "core/abi/rcu.h"
#include "core/abi/rdma/cache.h"
#include "core/kernel/lock_guards.hpp"
#include "core/rdma/addr.hpp"
#include "core/rdma/stats.hpp"
#include "uapi/sysfs/node.hpp"

namespace verbsim::uapi::sysfs {
namespace {

using kernel::MutexGuard;

long show_state(const ib_port_attr& attr, char* page) {
    constexpr std::array names{"NOP", "DOWN", "INIT", "ARMED", "ACTIVE", "ACTIVE_DEFER"};
    const unsigned state = attr.state;
    return emit(page, "{}: {}", state, state < names.size() ? names.at(state) : "UNKNOWN");
}

long show_physical_state(const ib_port_attr& attr, char* page) {
    constexpr std::array names{
        "<unknown>",         "Sleep",   "Polling", "Disabled", "PortConfigurationTraining", "LinkUp",
        "LinkErrorRecovery", "Phy Test"};
    const unsigned state = attr.phys_state;
    return emit(page, "{}: {}", state, names.at(state < names.size() ? state : 0));
}

long show_rate(const ib_port_attr& attr, char* page) {
    struct Speed {
        const char* name;
        int lane_tenths_of_gigabit;
    };
    // By the number of the speed's bit.
    constexpr std::array<Speed, 9> speeds{{{"SDR", 25},
                                           {"DDR", 50},
                                           {"QDR", 100},
                                           {"FDR10", 100},
                                           {"FDR", 140},
                                           {"EDR", 250},
                                           {"HDR", 500},
                                           {"NDR", 1000},
                                           {"XDR", 2000}}};
    Speed speed = speeds[0];
    for (unsigned bit = 0; bit < speeds.size(); ++bit) {
        speed = attr.active_speed == 1U << bit ? speeds.at(bit) : speed;
    }
    const int lanes = ib_width_enum_to_int(static_cast<ib_port_width>(attr.active_width));
    const int tenths = lanes * speed.lane_tenths_of_gigabit;
    return lanes < 0 ? -EINVAL
                     : emit(page, "{}{} Gb/sec ({}X {})", tenths / 10, tenths % 10 != 0 ? ".5" : "", lanes, speed.name);
}

struct PortAttribute {
    const char* name;
    long (*show)(const ib_port_attr& attr, char* page);
};

constexpr std::array<PortAttribute, 8> port_attributes{{
    {"state", show_state},
    {"phys_state", show_physical_state},
    {"rate", show_rate},
    {"lid", [](const ib_port_attr& attr, char* page) { return emit(page, "0x{:x}", attr.lid); }},
    {"lid_mask_count", [](const ib_port_attr& attr, char* page) { return emit(page, "{}", attr.lmc); }},
    {"sm_lid", [](const ib_port_attr& attr, char* page) { return emit(page, "0x{:x}", attr.sm_lid); }},
    {"sm_sl", [](const ib_port_attr& attr, char* page) { return emit(page, "{}", attr.sm_sl); }},
    {"cap_mask", [](const ib_port_attr& attr, char* page) { return emit(page, "0x{:08x}", attr.port_cap_flags); }},
}};

long show_port_attribute(const Node& self, char* page) {
    ib_port_attr attr{};
    const int error = ib_query_port(self.device, self.port, &attr);
    return error != 0 ? error : static_cast<const PortAttribute*>(self.data)->show(attr, page);
}

long show_link_layer(const Node& self, char* page) {
    const rdma_link_layer layer = rdma_port_get_link_layer(self.device, self.port);
    if (layer == IB_LINK_LAYER_INFINIBAND) {
        return emit(page, "InfiniBand");
    }
    return emit(page, "{}", layer == IB_LINK_LAYER_ETHERNET ? "Ethernet" : "Unknown");
}

/// An empty slot reads as zeroes.
long show_gid(const Node& self, char* page) {
    ib_gid gid{};
    if (rdma_query_gid(self.device, self.port, self.index, &gid) != 0) {
        gid = {};
    }
    char* end = page;
    for (std::size_t at = 0; at < sizeof(gid.raw); at += 2) {
        end = fmt::format_to(end, "{:02x}{:02x}:", gid.raw[at], gid.raw[at + 1]);
    }
    end[-1] = '\n';
    return end - page;
}

long show_gid_type(const Node& self, char* page) {
    const ib_gid_attr* gid = rdma_get_gid_attr(self.device, self.port, self.index);
    if (IS_ERR(gid)) {
        return -EINVAL;
    }
    const long length = emit(page, "{}", gid->gid_type == IB_GID_TYPE_ROCE_UDP_ENCAP ? "RoCE v2" : "IB/RoCE v1");
    rdma_put_gid_attr(gid);
    return length;
}

long show_gid_interface(const Node& self, char* page) {
    const ib_gid_attr* gid = rdma_get_gid_attr(self.device, self.port, self.index);
    if (IS_ERR(gid)) {
        return -EINVAL;
    }
    rcu_read_lock();
    const net_device* interface = rdma_read_gid_attr_ndev_rcu(gid);
    const long length = IS_ERR_OR_NULL(interface) ? -EINVAL : emit(page, "{}", interface->name);
    rcu_read_unlock();
    rdma_put_gid_attr(gid);
    return length;
}

long show_pkey(const Node& self, char* page) {
    u16 pkey = 0;
    const int error = ib_query_pkey(self.device, self.port, static_cast<u16>(self.index), &pkey);
    return error != 0 ? error : emit(page, "0x{:04x}", pkey);
}

template <int ib_port_immutable::*Length, Node::Show Show>
void table_children(const Node& self, Visitor& visit) {
    for (int index = 0; index < self.device->port_data[self.port].immutable.*Length; ++index) {
        visit_numbered(visit, "", static_cast<unsigned>(index), self.about(index).file(Show));
    }
}

void gid_attributes_children(const Node& self, Visitor& visit) {
    visit("ndevs", self.directory(table_children<&ib_port_immutable::gid_tbl_len, show_gid_interface>));
    visit("types", self.directory(table_children<&ib_port_immutable::gid_tbl_len, show_gid_type>));
}

/// The driver is asked again only when the values have outlived their lifespan.
long show_counter(const Node& self, char* page) {
    rdma_hw_stats& stats = *rdma::stats_of(*self.device, self.port);
    const MutexGuard held(stats.lock);
    if (kernel::jiffies_now() - stats.timestamp > stats.lifespan) {
        const int count = self.device->ops.get_hw_stats(self.device, &stats, self.port, self.index);
        if (count < 0) {
            return count;
        }
        stats.timestamp = count == stats.num_counters ? kernel::jiffies_now() : stats.timestamp;
    }
    return emit(page, "{}", stats.value[self.index]);
}

long show_lifespan(const Node& self, char* page) {
    rdma_hw_stats& stats = *rdma::stats_of(*self.device, self.port);
    const MutexGuard held(stats.lock);
    return emit(page, "{}", stats.lifespan * 1000 / kernel::ticks_per_second);
}

long store_lifespan(const Node& self, const char* page, std::size_t bytes) {
    constexpr int longest_ms = 10'000;
    int milliseconds = 0;
    const char* end = page + bytes - (page[bytes - 1] == '\n' ? 1 : 0);
    const auto parsed = std::from_chars(page + (page[0] == '+' ? 1 : 0), end, milliseconds);
    if (parsed.ec == std::errc::result_out_of_range) {
        return -ERANGE;
    }
    if (parsed.ec != std::errc{} || parsed.ptr != end || milliseconds < 0 || milliseconds > longest_ms) {
        return -EINVAL;
    }
    rdma_hw_stats& stats = *rdma::stats_of(*self.device, self.port);
    const MutexGuard held(stats.lock);
    stats.lifespan = rdma::ticks_of(static_cast<unsigned>(milliseconds));
    return static_cast<long>(bytes);
}

void counters_children(const Node& self, Visitor& visit) {
    const rdma_hw_stats& stats = *rdma::stats_of(*self.device, self.port);
    for (int index = 0; index < stats.num_counters; ++index) {
        if ((stats.descs[index].flags & IB_STAT_FLAG_OPTIONAL) == 0) {
            visit(stats.descs[index].name, self.about(index).file(show_counter));
        }
    }
    visit("lifespan", self.file(show_lifespan, store_lifespan));
}

void port_children(const Node& self, Visitor& visit) {
    for (const PortAttribute& attribute : port_attributes) {
        visit(attribute.name, self.about(0, &attribute).file(show_port_attribute));
    }
    visit("link_layer", self.file(show_link_layer));
    visit("gids", self.directory(table_children<&ib_port_immutable::gid_tbl_len, show_gid>));
    visit("gid_attrs", self.directory(gid_attributes_children));
    if (self.device->port_data[self.port].immutable.pkey_tbl_len != 0) {
        visit("pkeys", self.directory(table_children<&ib_port_immutable::pkey_tbl_len, show_pkey>));
    }
    if (self.port == 0) {
        return;
    }
    visit_counters(self, visit);
    for (const attribute_group** group = self.device->ops.port_groups; group != nullptr && *group != nullptr; ++group) {
        visit_group(self, *group, visit);
    }
}

}  // namespace

void visit_counters(const Node& self, Visitor& visit) {
    if (rdma::stats_of(*self.device, self.port) != nullptr) {
        visit("hw_counters", self.directory(counters_children));
    }
}

void ports_children(const Node& self, Visitor& visit) {
    Node child = self.directory(port_children);
    for (child.port = rdma_start_port(self.device); child.port <= rdma_end_port(self.device); ++child.port) {
        visit_numbered(visit, "", child.port, child);
    }
}

}  // namespace verbsim::uapi::sysfs
