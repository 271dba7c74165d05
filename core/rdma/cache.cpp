// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/// The core's copy of each port's state and tables, for callers that may not sleep.
#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "core/abi/netdev.h"
#include "core/abi/slab.h"
#include "core/base/export.hpp"
#include "core/check/memory.hpp"
#include "core/check/report.hpp"
#include "core/kernel/errno.hpp"
#include "core/rdma/gid_table.hpp"
#include "core/rdma/pkey.hpp"

struct ib_pkey_cache {
    verbsim::arena::Vector<u16> keys;
};

namespace verbsim::rdma {
namespace {

template <class Action>
void each_cache(ib_device& device, Action action) {
    for (u32 port = rdma_start_port(&device); device.port_data != nullptr && port <= rdma_end_port(&device); ++port) {
        if (device.port_data[port].cache.gid != nullptr) {
            action(device.port_data[port].cache);
        }
    }
}

template <class Reader>
int read_cache(ib_device* device, u32 port, Call call, Reader read) {
    if (!check::use(device, 1, check::Access::read, call) || !rdma_is_port_valid(device, port)) {
        return -EINVAL;
    }
    const unsigned long flags = _read_lock_irqsave(&device->cache_lock);
    const int result = read(device->port_data[port].cache);
    read_unlock_irqrestore(&device->cache_lock, flags);
    return result;
}

/// Outside RoCE the driver owns the GIDs.
int copy_gids(ib_gid_table& table, ib_port_attr& port_attr) {
    ib_device& device = table.device;
    int error = 0;
    mutex_lock(&table.lock);
    for (int index = 0; device.ops.query_gid != nullptr && index < std::min(port_attr.gid_tbl_len, table.size);
         ++index) {
        ib_gid_attr attr{nullptr, &device, {}, IB_GID_TYPE_IB, static_cast<u16>(index), table.port};
        error = device.ops.query_gid(&device, table.port, index, &attr.gid);
        if (error != 0) {
            break;
        }
        const bool iwarp = rdma_protocol_iwarp(&device, table.port);
        attr.ndev = iwarp ? ib_device_get_netdev(&device, table.port) : nullptr;
        if (iwarp && attr.ndev == nullptr) {
            continue;
        }
        port_attr.subnet_prefix = __builtin_bswap64(attr.gid.global.subnet_prefix);
        if (GidEntry* old = table.valid_at(attr.index); old != nullptr) {
            table.remove(*old);
        }
        if (!rdma_is_zero_gid(&attr.gid)) {
            table.add(attr);
        }
        dev_put(attr.ndev);
    }
    mutex_unlock(&table.lock);
    return error;
}

void report_held_gid(const DeviceState& state, const GidEntry& entry) {
    const std::string name = fmt::format("GID {} of {}", entry.index, state.device->name);
    if (entry.holders.count() != 0) {
        entry.holders.report(name, "that entry outlives its device", "rdma_put_gid_attr");
    } else if (!state.left_objects) {
        check::report(Kind::leak,
                      fmt::format("The device is released while something still refers to {}, most likely an address "
                                  "handle that was not destroyed.",
                                  name),
                      caller("ib_dealloc_device"));
    }
}

}  // namespace

int refresh_cache(ib_device& device, u32 port, bool gids, bool pkeys) {
    might_alloc(GFP_KERNEL);
    ib_port_attr attr{};
    int error = ib_query_port(&device, port, &attr);
    if (error != 0) {
        return error;
    }
    ib_port_cache& cache = device.port_data[port].cache;
    if (gids && !rdma_protocol_roce(&device, port)) {
        error = copy_gids(*cache.gid, attr);
    }
    arena::Vector<u16> keys(pkeys ? attr.pkey_tbl_len : 0);
    for (std::size_t index = 0; error == 0 && index < keys.size(); ++index) {
        error = ib_query_pkey(&device, port, static_cast<u16>(index), &keys[index]);
    }
    if (error != 0) {
        return error;
    }
    write_lock_irq(&device.cache_lock);
    if (!keys.empty()) {
        cache.pkey->keys.swap(keys);
    }
    cache.lmc = attr.lmc;
    cache.port_state = attr.state;
    cache.subnet_prefix = attr.subnet_prefix;
    write_unlock_irq(&device.cache_lock);
    return 0;
}

int set_up_caches(DeviceState& state) {
    ib_device& device = *state.device;
    for (u32 port = rdma_start_port(&device); port <= rdma_end_port(&device); ++port) {
        device.port_data[port].cache.gid = arena::create<ib_gid_table>(device, port);
        device.port_data[port].cache.pkey = arena::create<ib_pkey_cache>();
    }
    follow_addresses(state);
    for (u32 port = rdma_start_port(&device); port <= rdma_end_port(&device); ++port) {
        if (const int error = refresh_cache(device, port, true, true); error != 0) {
            empty_caches(state);
            return error;
        }
    }
    return 0;
}

void empty_caches(DeviceState& state) {
    down_write(&registry().devices_lock);
    {
        const Guard guard(registry().guard);
        state.follows_addresses = false;
    }
    up_write(&registry().devices_lock);
    flush_workqueue(core_queue());
    each_cache(*state.device, [](ib_port_cache& cache) {
        mutex_lock(&cache.gid->lock);
        for (GidEntry* entry : cache.gid->valid_entries()) {
            cache.gid->remove(*entry);
        }
        mutex_unlock(&cache.gid->lock);
    });
    flush_workqueue(core_queue());
}

void free_caches(DeviceState& state) {
    each_cache(*state.device, [&](ib_port_cache& cache) {
        for (GidEntry* entry : cache.gid->entries) {
            if (entry != nullptr) {
                report_held_gid(state, *entry);
                entry->table = nullptr;
            }
        }
        arena::destroy(std::exchange(cache.gid, nullptr));
        arena::destroy(std::exchange(cache.pkey, nullptr));
    });
}

extern "C" {

int ib_get_cached_pkey(ib_device* device, u32 port, int index, u16* pkey) {
    return read_cache(device, port, caller(), [&](const ib_port_cache& cache) {
        if (cache.pkey == nullptr || static_cast<std::size_t>(index) >= cache.pkey->keys.size()) {
            return -EINVAL;
        }
        *pkey = cache.pkey->keys[static_cast<std::size_t>(index)];
        return 0;
    });
}

int ib_find_cached_pkey(ib_device* device, u32 port, u16 pkey, u16* index) {
    return read_cache(device, port, caller(), [&](const ib_port_cache& cache) {
        if (cache.pkey == nullptr || cache.pkey->keys.empty()) {
            return -EINVAL;
        }
        // The first full member or, failing that, the last limited one.
        int result = -ENOENT;
        *index = 0xffff;
        for (std::size_t slot = 0; slot < cache.pkey->keys.size(); ++slot) {
            if (same_partition(cache.pkey->keys[slot], pkey)) {
                *index = static_cast<u16>(slot);
                result = 0;
                if (is_full_member(cache.pkey->keys[slot])) {
                    break;
                }
            }
        }
        return result;
    });
}

int ib_find_exact_cached_pkey(ib_device* device, u32 port, u16 pkey, u16* index) {
    return read_cache(device, port, caller(), [&](const ib_port_cache& cache) {
        if (cache.pkey == nullptr || cache.pkey->keys.empty()) {
            return -EINVAL;
        }
        const auto& keys = cache.pkey->keys;
        const auto found = std::find(keys.begin(), keys.end(), pkey);
        *index = found != keys.end() ? static_cast<u16>(found - keys.begin()) : u16{0xffff};
        return found != keys.end() ? 0 : -ENOENT;
    });
}

int ib_get_cached_lmc(ib_device* device, u32 port, u8* lmc) {
    return read_cache(device, port, caller(), [&](const ib_port_cache& cache) {
        *lmc = cache.lmc;
        return 0;
    });
}

int ib_get_cached_port_state(ib_device* device, u32 port, ib_port_state* state) {
    return read_cache(device, port, caller(), [&](const ib_port_cache& cache) {
        *state = cache.port_state;
        return 0;
    });
}

}  // extern "C"

VERBSIM_EXPORT(ib_get_cached_pkey);
VERBSIM_EXPORT(ib_find_cached_pkey);
VERBSIM_EXPORT(ib_find_exact_cached_pkey);
VERBSIM_EXPORT(ib_get_cached_lmc);
VERBSIM_EXPORT(ib_get_cached_port_state);

}  // namespace verbsim::rdma
