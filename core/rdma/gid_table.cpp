// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/rdma/gid_table.hpp"

#include <algorithm>
#include <cstring>

#include "core/abi/netdev.h"
#include "core/abi/rcu.h"
#include "core/base/export.hpp"
#include "core/check/lockdep.hpp"
#include "core/check/memory.hpp"
#include "core/check/report.hpp"
#include "core/kernel/errno.hpp"
#include "core/kernel/lock_guards.hpp"
#include "core/kernel/slab.hpp"
#include "core/rdma/verbs/user.hpp"

namespace verbsim::rdma {
namespace {

template <class Change>
void change(ib_gid_table& table, Change apply) {
    const unsigned long flags = _write_lock_irqsave(&table.rwlock);
    apply();
    write_unlock_irqrestore(&table.rwlock, flags);
}

GidEntry& entry_of(const ib_gid_attr* attr) {
    return *static_cast<GidEntry*>(const_cast<ib_gid_attr*>(attr));
}

bool driver_keeps_gids(const ib_gid_table& table) {
    const ib_device_ops& ops = table.device.ops;
    return rdma_protocol_roce(&table.device, table.port) && ops.add_gid != nullptr && ops.del_gid != nullptr;
}

void note_holder(GidEntry& entry, Call call) {
    const Guard guard(registry().guard);
    entry.holders.take(call);
}

void destroy(GidEntry& entry) {
    entry.~GidEntry();
    kfree(&entry);
}

void put(GidEntry& entry) {
    if (!refcount_dec_and_test(&entry.references)) {
        return;
    }
    if (ib_gid_table* table = entry.table; table != nullptr) {
        change(*table, [&] {
            std::replace(table->entries.begin(), table->entries.end(), &entry, static_cast<GidEntry*>(nullptr));
        });
    }
    destroy(entry);
}

ib_gid_table* table_of(ib_device* device, u32 port, Call call) {
    const bool valid = check::use(device, 1, check::Access::read, call) && rdma_is_port_valid(device, port);
    if (valid && (device->port_data == nullptr || device->port_data[port].cache.gid == nullptr)) {
        check::report_fatal(Kind::crash,
                            "A GID is looked up on a device that has no GID table: it has not been "
                            "registered yet, or has been released.",
                            call);
    }
    return valid ? device->port_data[port].cache.gid : nullptr;
}

template <class Predicate>
const ib_gid_attr* find(ib_gid_table& table, const ib_gid& gid, Predicate matches, Call call) {
    const kernel::ReadLockIrqsaveGuard lock(table.rwlock);
    for (GidEntry* entry : table.entries) {
        if (entry != nullptr && entry->valid && std::memcmp(&entry->gid, &gid, sizeof(gid)) == 0 && matches(*entry)) {
            refcount_inc(&entry->references);
            note_holder(*entry, call);
            return entry;
        }
    }
    return ERR_PTR<ib_gid_attr>(-ENOENT);
}

auto of_type_on(ib_gid_type type, const net_device* interface) {
    return [=](const GidEntry& entry) {
        return entry.gid_type == type && (interface == nullptr || entry.ndev == interface);
    };
}

const ib_gid zero_gid{};

}  // namespace

ib_uverbs_gid_entry describe_gid(const ib_gid_attr& attr, const net_device* interface) {
    return {{attr.gid.global.subnet_prefix, attr.gid.global.interface_id},
            attr.index,
            attr.port_num,
            attr.gid_type,
            interface != nullptr ? static_cast<u32>(interface->ifindex) : 0};
}

arena::Vector<ib_uverbs_gid_entry> query_gid_table(ib_device& device) {
    arena::Vector<ib_uverbs_gid_entry> entries;
    for (u32 port = rdma_start_port(&device); port <= rdma_end_port(&device); ++port) {
        ib_gid_table& table = *device.port_data[port].cache.gid;
        const kernel::ReadLockIrqsaveGuard lock(table.rwlock);
        for (std::size_t index = 0; index < table.entries.size(); ++index) {
            if (const GidEntry* entry = table.valid_at(index)) {
                entries.push_back(describe_gid(*entry, entry->ndev));
            }
        }
    }
    return entries;
}

extern "C" {

const ib_gid_attr* rdma_get_gid_attr(ib_device* device, u32 port, int index) {
    const Call call = caller();
    ib_gid_table* table = table_of(device, port, call);
    if (table == nullptr || index < 0 || index >= table->size) {
        return ERR_PTR<ib_gid_attr>(-EINVAL);
    }
    const kernel::ReadLockIrqsaveGuard lock(table->rwlock);
    GidEntry* entry = table->valid_at(static_cast<std::size_t>(index));
    if (entry == nullptr) {
        return ERR_PTR<ib_gid_attr>(-ENODATA);
    }
    refcount_inc(&entry->references);
    note_holder(*entry, call);
    return entry;
}

int rdma_query_gid(ib_device* device, u32 port, int index, ib_gid* gid) {
    ib_gid_table* table = table_of(device, port, caller());
    if (table == nullptr || index < 0 || index >= table->size) {
        return -EINVAL;
    }
    const kernel::ReadLockIrqsaveGuard lock(table->rwlock);
    const GidEntry* entry = table->valid_at(static_cast<std::size_t>(index));
    if (entry != nullptr) {
        *gid = entry->gid;
    }
    return entry != nullptr ? 0 : -ENOENT;
}

const ib_gid_attr* rdma_find_gid(ib_device* device, const ib_gid* gid, ib_gid_type type, net_device* interface) {
    const Call call = caller();
    const ib_gid_attr* found = ERR_PTR<ib_gid_attr>(-ENOENT);
    for (u32 port = rdma_start_port(device); IS_ERR(found) && table_of(device, port, call) != nullptr; ++port) {
        found = find(*table_of(device, port, call), *gid, of_type_on(type, interface), call);
    }
    return found;
}

const ib_gid_attr* rdma_find_gid_by_port(ib_device* device, const ib_gid* gid, ib_gid_type type, u32 port,
                                         net_device* interface) {
    const Call call = caller();
    ib_gid_table* table = table_of(device, port, call);
    return table != nullptr ? find(*table, *gid, of_type_on(type, interface), call) : ERR_PTR<ib_gid_attr>(-ENOENT);
}

const ib_gid_attr* rdma_find_gid_by_filter(ib_device* device, const ib_gid* gid, u32 port,
                                           bool (*filter)(const ib_gid*, const ib_gid_attr*, void*), void* context) {
    const Call call = caller();
    ib_gid_table* table = table_of(device, port, call);
    const auto passes = [&](const GidEntry& entry) { return filter(gid, &entry, context); };
    return table != nullptr ? find(*table, *gid, passes, call) : ERR_PTR<ib_gid_attr>(-EINVAL);
}

int ib_find_gid(ib_device* device, ib_gid* gid, u32* port_found, u16* index) {
    const Call call = caller();
    for (u32 port = rdma_start_port(device); table_of(device, port, call) != nullptr; ++port) {
        const ib_gid_attr* attr = rdma_protocol_ib(device, port)
                                      ? rdma_find_gid_by_port(device, gid, IB_GID_TYPE_IB, port, nullptr)
                                      : nullptr;
        if (!IS_ERR_OR_NULL(attr)) {
            *port_found = port;
            if (index != nullptr) {
                *index = attr->index;
            }
            put(entry_of(attr));
            return 0;
        }
    }
    return -ENOENT;
}

void rdma_hold_gid_attr(const ib_gid_attr* attr) {
    const Call call = caller();
    if (check::use(attr, call)) {
        refcount_inc(&entry_of(attr).references);
        note_holder(entry_of(attr), call);
    }
}

void rdma_put_gid_attr(const ib_gid_attr* attr) {
    const Call call = caller();
    GidEntry& entry = entry_of(attr);
    if (!check::use(attr, call)) {
        return;
    }
    {
        const Guard guard(registry().guard);
        entry.holders.give_back(call);
    }
    if (refcount_dec_not_one(&entry.references)) {
        return;
    }
    if (entry.valid) {
        check::report(Kind::refcount, "rdma_put_gid_attr() drops more references to a GID than were taken.", call);
    } else {
        put(entry);
    }
}

[[gnu::noinline]] bool rdma_is_zero_gid(const ib_gid* gid) {
    return std::memcmp(gid, &zero_gid, sizeof(*gid)) == 0;
}

void* rdma_read_gid_hw_context(const ib_gid_attr* attr) {
    check::use(attr, caller());
    return entry_of(attr).context;
}

int rdma_read_gid_l2_fields(const ib_gid_attr* attr, u16* vlan_id, u8* mac) {
    constexpr u16 no_vlan = 0xffff;
    check::use(attr, caller());
    const net_device* interface = __atomic_load_n(&attr->ndev, __ATOMIC_ACQUIRE);
    if (interface == nullptr) {
        return -ENODEV;
    }
    if (mac != nullptr) {
        std::copy_n(interface->dev_addr, ETH_ALEN, mac);
    }
    if (vlan_id != nullptr) {
        *vlan_id = no_vlan;
    }
    return 0;
}

net_device* rdma_read_gid_attr_ndev_rcu(const ib_gid_attr* attr) {
    const Call call = caller();
    if (!check::use(attr, call) || entry_of(attr).table == nullptr) {
        return ERR_PTR<net_device>(-EINVAL);
    }
    if (rcu_read_lock_held() == 0 && machine().image_of(call.site) >= 0) {
        check::suspicious_rcu("rdma_read_gid_attr_ndev_rcu() is called without rcu_read_lock().", call);
    }
    const kernel::ReadLockIrqsaveGuard lock(entry_of(attr).table->rwlock);
    if (!entry_of(attr).valid) {
        return ERR_PTR<net_device>(-EINVAL);
    }
    return attr->ndev != nullptr ? attr->ndev : ERR_PTR<net_device>(-ENODEV);
}

}  // extern "C"

VERBSIM_EXPORT(rdma_get_gid_attr);
VERBSIM_EXPORT(rdma_query_gid);
VERBSIM_EXPORT(rdma_find_gid);
VERBSIM_EXPORT(rdma_find_gid_by_port);
VERBSIM_EXPORT(rdma_find_gid_by_filter);
VERBSIM_EXPORT(ib_find_gid);
VERBSIM_EXPORT(rdma_hold_gid_attr);
VERBSIM_EXPORT(rdma_put_gid_attr);
VERBSIM_EXPORT(rdma_is_zero_gid);
VERBSIM_EXPORT(rdma_read_gid_hw_context);
VERBSIM_EXPORT(rdma_read_gid_l2_fields);
VERBSIM_EXPORT(rdma_read_gid_attr_ndev_rcu);
VERBSIM_EXPORT_VARIABLE(zgid, zero_gid);

}  // namespace verbsim::rdma

using verbsim::rdma::GidEntry;

ib_gid_table::ib_gid_table(ib_device& owner, u32 number)
    : device(owner), port(number), size(owner.port_data[number].immutable.gid_tbl_len) {
    __mutex_init(&lock, "&table->lock", &verbsim::rdma::registry().keys.gid_table);
    __rwlock_init(&rwlock, "&table->rwlock", &verbsim::rdma::registry().keys.gid_entries);
}

GidEntry* ib_gid_table::valid_at(std::size_t index) const {
    return index < entries.size() && entries[index] != nullptr && entries[index]->valid ? entries[index] : nullptr;
}

verbsim::arena::Vector<GidEntry*> ib_gid_table::valid_entries() {
    const verbsim::kernel::ReadLockIrqsaveGuard reading(rwlock);
    auto found = entries;
    std::erase_if(found, [](const GidEntry* entry) { return entry == nullptr || !entry->valid; });
    return found;
}

int ib_gid_table::free_index(int first, int end) {
    const verbsim::kernel::ReadLockIrqsaveGuard reading(rwlock);
    for (int index = first; index < std::min(end, size); ++index) {
        const auto slot = static_cast<std::size_t>(index);
        if (slot >= entries.size() || entries[slot] == nullptr) {
            return index;
        }
    }
    return -1;
}

int ib_gid_table::add(const ib_gid_attr& attr) {
    GidEntry& entry = *new (kmalloc(sizeof(GidEntry), GFP_KERNEL)) GidEntry{attr, this};
    const int error = verbsim::rdma::driver_keeps_gids(*this) ? device.ops.add_gid(&entry, &entry.context) : 0;
    if (error != 0) {
        verbsim::rdma::destroy(entry);
        return error;
    }
    dev_hold(entry.ndev);
    verbsim::rdma::change(*this, [&] {
        entries.resize(std::max<std::size_t>(entries.size(), attr.index + 1));
        entries[attr.index] = &entry;
    });
    return 0;
}

void ib_gid_table::remove(GidEntry& entry) {
    verbsim::rdma::change(*this, [&] {
        entry.valid = false;
        if (!rdma_protocol_roce(&device, port)) {
            entries[entry.index] = nullptr;
            entry.table = nullptr;
        }
    });
    if (verbsim::rdma::driver_keeps_gids(*this)) {
        device.ops.del_gid(&entry, &entry.context);
    }
    dev_put(__atomic_exchange_n(&entry.ndev, nullptr, __ATOMIC_ACQ_REL));
    verbsim::rdma::put(entry);
}
