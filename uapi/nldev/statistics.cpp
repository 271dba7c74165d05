// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// `rdma statistic`. No QP has a counter of its own, as with a driver that lacks the `counter_*` ops.
#include <atomic>

#include "core/base/arena_containers.hpp"
#include "core/base/guard.hpp"
#include "core/kernel/lock_guards.hpp"
#include "core/rdma/stats.hpp"
#include "uapi/nldev/commands.hpp"

namespace verbsim::uapi::nldev {
namespace {

using kernel::MutexGuard;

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
    const MutexGuard held(stats.lock);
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
    const MutexGuard held(stats.lock);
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
    const MutexGuard held(stats.lock);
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

/// By which criteria a port's QPs would share counters; 0 unless it is in automatic mode.
std::atomic<u32>& automatic_criteria(const CountedPort& port) {
    struct Modes {
        unsigned guard = 0;
        arena::Map<std::pair<u32, u32>, std::atomic<u32>> by_port;
    };
    auto& modes = arena::part<Modes>();
    const Guard guard(modes.guard);
    return modes.by_port[{port.device->index, port.number}];
}

/// The port that a QP is on, or empty if there is no such QP.
std::optional<u32> port_of_qp(ib_device& device, u32 number) {
    rdma_restrack_entry* entry = rdma_restrack_get_byid(&device, RDMA_RESTRACK_QP, number);
    if (IS_ERR(entry)) {
        return std::nullopt;
    }
    const u32 port = reinterpret_cast<ib_qp*>(reinterpret_cast<std::byte*>(entry) - offsetof(ib_qp, res))->port;
    rdma_restrack_put(entry);
    return port;
}

int set_automatic_mode(const CountedPort& port, u32 criteria) {
    if (port.stats == nullptr) {
        return -EOPNOTSUPP;
    }
    if ((criteria & ~u32{RDMA_COUNTER_MASK_QP_TYPE | RDMA_COUNTER_MASK_PID}) != 0) {
        return -EINVAL;
    }
    automatic_criteria(port) = criteria;
    return 0;
}

/// Linux gives -ENOMEM when all is well but that the driver cannot make a counter.
int refuse_binding(const CountedPort& port, u32 qp_number, bool names_counter) {
    if (!names_counter && port.stats == nullptr) {
        return -EOPNOTSUPP;
    }
    if (automatic_criteria(port) != 0) {
        return -EINVAL;
    }
    const auto own_port = port_of_qp(*port.device, qp_number);
    if (!own_port || names_counter) {
        return -ENOENT;
    }
    return rdma_is_port_valid(port.device.get(), *own_port) && *own_port != port.number ? -EINVAL : -ENOMEM;
}

int set_counter_mode(const Request& request, const CountedPort& port) {
    if (!is_about(request, RDMA_NLDEV_ATTR_RES_QP)) {
        return -EINVAL;
    }
    if (request.number(RDMA_NLDEV_ATTR_STAT_MODE) == u32{RDMA_COUNTER_MODE_AUTO}) {
        return set_automatic_mode(port, request.number(RDMA_NLDEV_ATTR_STAT_AUTO_MODE_MASK).value_or(0));
    }
    const auto qp_number = request.number(RDMA_NLDEV_ATTR_RES_LQPN);
    return qp_number ? refuse_binding(port, *qp_number, request.has(RDMA_NLDEV_ATTR_STAT_COUNTER_ID)) : -EINVAL;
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
        const u32 criteria = automatic_criteria(port);
        out.put_u32(RDMA_NLDEV_ATTR_STAT_MODE, criteria != 0 ? RDMA_COUNTER_MODE_AUTO : RDMA_COUNTER_MODE_NONE);
        if (criteria != 0) {
            out.put_u32(RDMA_NLDEV_ATTR_STAT_AUTO_MODE_MASK, criteria);
        }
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
    const bool sets_mode = request.has(RDMA_NLDEV_ATTR_STAT_MODE);
    const nlattr* list = request.find(RDMA_NLDEV_ATTR_STAT_HWCOUNTERS);
    if (!port.exists || (!sets_mode && list == nullptr)) {
        return -EINVAL;
    }
    int error = sets_mode ? set_counter_mode(request, port) : 0;
    if (error == 0 && list != nullptr) {
        error = choose_counters(port, kernel::nla_payload(*list));
    }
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
    return port_of_qp(*port.device, *qp_number) ? -EINVAL : -ENOENT;
}

}  // namespace verbsim::uapi::nldev
