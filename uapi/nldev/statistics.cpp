// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// `rdma statistic`. No QP has a counter of its own, as with a driver that lacks the `counter_*` ops.
#include "core/rdma/cm/locking.hpp"
#include "core/rdma/stats.hpp"
#include "uapi/nldev/commands.hpp"

namespace verbsim::uapi::nldev {
namespace {

using rdma::cm::MutexHeld;

/// The port that a request is about.
struct CountedPort {
    explicit CountedPort(const Request& request) : device(request.device()) {
        const auto wanted = device ? request.port(*device) : std::nullopt;
        exists = wanted.has_value();
        number = wanted.value_or(0);
        stats = number != 0 ? rdma::stats_of(*device, number) : nullptr;
    }

    void put(Writer& out) const {
        out.put_device(*device);
        out.put_u32(RDMA_NLDEV_ATTR_PORT_INDEX, number);
    }

    DeviceReference device;
    bool exists;
    u32 number;
    /// Null if it has no counters.
    rdma_hw_stats* stats;
};

bool is_optional(const rdma_hw_stats& stats, int index) {
    return (stats.descs[index].flags & IB_STAT_FLAG_OPTIONAL) != 0;
}

void put_values(Writer& out, const CountedPort& port) {
    rdma_hw_stats& stats = *port.stats;
    port.put(out);
    const MutexHeld held(stats.lock);
    const int count = port.device->ops.get_hw_stats(port.device.get(), &stats, port.number, 0);
    out.note(count < 0 ? -EINVAL : 0);
    out.nest(RDMA_NLDEV_ATTR_STAT_HWCOUNTERS | NLA_F_NESTED, [&] {
        for (int index = 0; index < std::min(count, stats.num_counters); ++index) {
            if (!rdma::is_disabled(stats, index)) {
                out.nest(RDMA_NLDEV_ATTR_STAT_HWCOUNTER_ENTRY | NLA_F_NESTED, [&] {
                    out.put_text(RDMA_NLDEV_ATTR_STAT_HWCOUNTER_ENTRY_NAME, stats.descs[index].name);
                    out.put_u64(RDMA_NLDEV_ATTR_STAT_HWCOUNTER_ENTRY_VALUE, stats.value[index]);
                });
            }
        }
    });
}

void put_status(Writer& out, const CountedPort& port) {
    rdma_hw_stats& stats = *port.stats;
    port.put(out);
    const MutexHeld held(stats.lock);
    out.nest(RDMA_NLDEV_ATTR_STAT_HWCOUNTERS | NLA_F_NESTED, [&] {
        for (int index = 0; index < stats.num_counters; ++index) {
            out.nest(RDMA_NLDEV_ATTR_STAT_HWCOUNTER_ENTRY | NLA_F_NESTED, [&] {
                out.put_text(RDMA_NLDEV_ATTR_STAT_HWCOUNTER_ENTRY_NAME, stats.descs[index].name);
                out.put_u32(RDMA_NLDEV_ATTR_STAT_HWCOUNTER_INDEX, static_cast<u32>(index));
                if (is_optional(stats, index)) {
                    out.put_u8(RDMA_NLDEV_ATTR_STAT_HWCOUNTER_DYNAMIC, rdma::is_disabled(stats, index) ? 0 : 1);
                }
            });
        }
    });
}

int switch_counter(const CountedPort& port, int index, bool enable) {
    rdma_hw_stats& stats = *port.stats;
    const auto op = port.device->ops.modify_hw_stat;
    if (op == nullptr) {
        return -EOPNOTSUPP;
    }
    const MutexHeld held(stats.lock);
    if (enable != rdma::is_disabled(stats, index)) {
        return 0;
    }
    const int error = op(port.device.get(), port.number, static_cast<unsigned>(index), enable);
    if (error == 0) {
        stats.is_disabled[index / 64] ^= 1UL << (index % 64);
    }
    return error;
}

/// Switches on the optional counters that `list` names, and the others off.
int choose_counters(const CountedPort& port, kernel::Bytes list) {
    if (port.stats == nullptr) {
        return -EINVAL;
    }
    arena::Vector<bool> wanted(static_cast<std::size_t>(port.stats->num_counters));
    constexpr std::size_t entry_bytes = sizeof(nlattr) + sizeof(u32);
    for (; list.size() >= sizeof(nlattr); list = list.subspan(entry_bytes)) {
        const auto& entry = *reinterpret_cast<const nlattr*>(list.data());
        if (entry.nla_len < sizeof(nlattr) || entry.nla_len > list.size()) {
            break;
        }
        const u32 index = entry.nla_len == entry_bytes ? kernel::nla_get<u32>(entry) : ~0U;
        if (index >= wanted.size() || !is_optional(*port.stats, static_cast<int>(index))) {
            return -EINVAL;
        }
        wanted[index] = true;
    }
    int error = 0;
    for (int index = 0; error == 0 && index < port.stats->num_counters; ++index) {
        if (is_optional(*port.stats, index)) {
            error = switch_counter(port, index, wanted[static_cast<std::size_t>(index)]);
        }
    }
    return error;
}

bool is_about(const Request& request, u32 resource) {
    return request.number(RDMA_NLDEV_ATTR_STAT_RES) == resource;
}

int refuse_binding(const Request& request) {
    if (!is_about(request, RDMA_NLDEV_ATTR_RES_QP)) {
        return -EINVAL;
    }
    if (request.number(RDMA_NLDEV_ATTR_STAT_MODE) == u32{RDMA_COUNTER_MODE_AUTO}) {
        return -EOPNOTSUPP;
    }
    if (!request.has(RDMA_NLDEV_ATTR_RES_LQPN)) {
        return -EINVAL;
    }
    return request.has(RDMA_NLDEV_ATTR_STAT_COUNTER_ID) ? -ENOENT : -EOPNOTSUPP;
}

}  // namespace

int nldev_stat_get_doit(sk_buff* skb, nlmsghdr* header) {
    const Request request(*skb, *header, Validation::liberal);
    if (is_about(request, RDMA_NLDEV_ATTR_RES_MR)) {
        return res_get_common_doit(skb, header);
    }
    const CountedPort port(request);
    if (!request.has(RDMA_NLDEV_ATTR_STAT_RES) && port.stats != nullptr) {
        return answer(request, RDMA_NLDEV_CMD_STAT_GET, [&](Writer& out) { put_values(out, port); });
    }
    if (!port.exists || !is_about(request, RDMA_NLDEV_ATTR_RES_QP)) {
        return -EINVAL;
    }
    if (request.has(RDMA_NLDEV_ATTR_STAT_COUNTER_ID)) {
        return -ENOENT;
    }
    const auto put_mode = [&](Writer& out) {
        port.put(out);
        out.put_u32(RDMA_NLDEV_ATTR_STAT_MODE, RDMA_COUNTER_MODE_NONE);
    };
    return request.has(RDMA_NLDEV_ATTR_STAT_MODE) ? answer(request, RDMA_NLDEV_CMD_STAT_GET, put_mode) : -EINVAL;
}

int nldev_stat_get_dumpit(sk_buff* skb, NetlinkCallback* callback) {
    const Request request(*callback);
    if (is_about(request, RDMA_NLDEV_ATTR_RES_MR)) {
        return res_get_common_dumpit(skb, callback);
    }
    const CountedPort port(request);
    const bool valid = port.device && (port.exists || !request.has(RDMA_NLDEV_ATTR_PORT_INDEX));
    return valid && is_about(request, RDMA_NLDEV_ATTR_RES_QP) ? 0 : -EINVAL;
}

int nldev_stat_get_counter_status_doit(sk_buff* skb, nlmsghdr* header) {
    const Request request(*skb, *header, Validation::liberal);
    const CountedPort port(request);
    const auto fill = [&](Writer& out) { put_status(out, port); };
    return port.stats != nullptr ? answer(request, RDMA_NLDEV_CMD_STAT_GET_STATUS, fill) : -EINVAL;
}

int nldev_stat_set_doit(sk_buff* skb, nlmsghdr* header) {
    const Request request(*skb, *header, Validation::strict);
    const CountedPort port(request);
    if (port.exists && request.has(RDMA_NLDEV_ATTR_STAT_MODE)) {
        return refuse_binding(request);
    }
    const nlattr* list = request.find(RDMA_NLDEV_ATTR_STAT_HWCOUNTERS);
    const int error = port.exists && list != nullptr ? choose_counters(port, kernel::nla_payload(*list)) : -EINVAL;
    return error != 0 ? error : answer(request, RDMA_NLDEV_CMD_STAT_SET, [&](Writer& out) { port.put(out); });
}

int nldev_stat_del_doit(sk_buff* skb, nlmsghdr* header) {
    const Request request(*skb, *header, Validation::strict);
    const CountedPort port(request);
    const auto qp_number = request.number(RDMA_NLDEV_ATTR_RES_LQPN);
    if (!port.exists || !qp_number || !is_about(request, RDMA_NLDEV_ATTR_RES_QP) ||
        !request.has(RDMA_NLDEV_ATTR_STAT_COUNTER_ID)) {
        return -EINVAL;
    }
    rdma_restrack_entry* qp = rdma_restrack_get_byid(port.device.get(), RDMA_RESTRACK_QP, *qp_number);
    if (IS_ERR(qp)) {
        return -ENOENT;
    }
    rdma_restrack_put(qp);
    return -EINVAL;
}

}  // namespace verbsim::uapi::nldev
