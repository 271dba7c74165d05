// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/rdma/stats.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "core/base/export.hpp"
#include "core/check/lockdep.hpp"
#include "core/check/report.hpp"
#include "core/kernel/errno.hpp"
#include "core/kernel/slab.hpp"
#include "core/rdma/addr.hpp"
#include "core/rdma/registry.hpp"

namespace verbsim::rdma {
namespace {

struct AllStats {
    struct Entry {
        const ib_device* device;
        u32 port;
        rdma_hw_stats* stats;
    };

    unsigned guard = 0;
    arena::Vector<Entry> entries;
    lock_class_key key{};
};

int adopt_stats(ib_device& device, u32 port, rdma_hw_stats* stats, Call call) {
    if (stats == nullptr) {
        return -ENOMEM;
    }
    {
        auto& all = arena::part<AllStats>();
        const Guard guard(all.guard);
        all.entries.push_back({&device, port, stats});
    }
    if (stats->descs == nullptr || stats->num_counters <= 0) {
        return -ENOMEM;
    }
    expect_op(device.ops.get_hw_stats != nullptr, "get_hw_stats", call);
    const int count = device.ops.get_hw_stats(&device, stats, port, stats->num_counters);
    if (count >= 0 && count != stats->num_counters) {
        check::report(Kind::warning,
                      fmt::format("The driver's get_hw_stats op is asked for all {} counters, and returns {}.",
                                  stats->num_counters, count),
                      call);
        return -EINVAL;
    }
    const auto is_optional = [](const rdma_stat_desc& counter) { return (counter.flags & IB_STAT_FLAG_OPTIONAL) != 0; };
    if (count >= 0 && !std::is_partitioned(stats->descs, stats->descs + count, std::not_fn(is_optional))) {
        check::report(Kind::warning, "A driver's optional counters have to come after all its other ones.", call);
    }
    stats->timestamp = kernel::jiffies_now();
    return std::min(count, 0);
}

rdma_hw_stats* take_stats(const ib_device& device) {
    auto* all = arena::part_if_started<AllStats>();
    if (all == nullptr) {
        return nullptr;
    }
    const Guard guard(all->guard);
    const auto found = std::find_if(all->entries.begin(), all->entries.end(),
                                    [&](const AllStats::Entry& entry) { return entry.device == &device; });
    if (found == all->entries.end()) {
        return nullptr;
    }
    rdma_hw_stats* stats = found->stats;
    all->entries.erase(found);
    return stats;
}

}  // namespace

int set_up_stats(ib_device& device, Call call) {
    const ib_device_ops& ops = device.ops;
    int error =
        ops.alloc_hw_device_stats != nullptr ? adopt_stats(device, 0, ops.alloc_hw_device_stats(&device), call) : 0;
    for (u32 port = 1; error == 0 && ops.alloc_hw_port_stats != nullptr && port <= rdma_end_port(&device); ++port) {
        error = adopt_stats(device, port, ops.alloc_hw_port_stats(&device, port), call);
    }
    return error;
}

void free_stats(ib_device& device) {
    while (rdma_hw_stats* stats = take_stats(device)) {
        rdma_free_hw_stats_struct(stats);
    }
}

rdma_hw_stats* stats_of(const ib_device& device, u32 port) {
    auto& all = arena::part<AllStats>();
    const Guard guard(all.guard);
    for (const AllStats::Entry& entry : all.entries) {
        if (entry.device == &device && entry.port == port) {
            return entry.stats;
        }
    }
    return nullptr;
}

extern "C" {

rdma_hw_stats* rdma_alloc_hw_stats_struct(const rdma_stat_desc* descs, int num_counters, unsigned long lifespan) {
    const Call call = caller();
    if (num_counters < 0) {
        return nullptr;
    }
    const auto count = static_cast<std::size_t>(num_counters);
    auto* stats = static_cast<rdma_hw_stats*>(
        kernel::allocate(sizeof(rdma_hw_stats) + count * sizeof(u64), GFP_KERNEL | __GFP_ZERO, call));
    if (stats == nullptr) {
        return nullptr;
    }
    stats->is_disabled =
        static_cast<unsigned long*>(kernel::allocate((count / 64 + 1) * sizeof(long), GFP_KERNEL | __GFP_ZERO, call));
    if (stats->is_disabled == nullptr) {
        kernel::release(stats, call);
        return nullptr;
    }
    stats->descs = descs;
    stats->num_counters = num_counters;
    stats->lifespan = ticks_of(static_cast<unsigned>(lifespan));
    check::init_lock(stats->lock.dep_map, "&stats->lock", &arena::part<AllStats>().key, LD_WAIT_SLEEP);
    return stats;
}

void rdma_free_hw_stats_struct(rdma_hw_stats* stats) {
    const Call call = caller();
    if (stats != nullptr) {
        kernel::release(stats->is_disabled, call);
        kernel::release(stats, call);
    }
}

}  // extern "C"

VERBSIM_EXPORT(rdma_alloc_hw_stats_struct);
VERBSIM_EXPORT(rdma_free_hw_stats_struct);

}  // namespace verbsim::rdma
