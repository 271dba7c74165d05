// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "core/abi/rdma/cache.h"
#include "core/rdma/registry.hpp"

namespace verbsim::rdma {

/// It comes from kmalloc, so that a use after its last reference has gone is reported.
struct GidEntry : ib_gid_attr {
    /// Null once the device has been released.
    ib_gid_table* table;
    /// The driver's, from `add_gid`.
    void* context = nullptr;
    /// One of them is the table's, while the entry is valid.
    refcount_t references{{1}};
    /// False once it has been deleted. On RoCE it then keeps its index until the last reference goes.
    bool valid = true;
    /// Under the registry's guard.
    kernel::Holders holders = {};
};

}  // namespace verbsim::rdma

/// One port's GIDs.
struct ib_gid_table {
    ib_gid_table(ib_device& owner, u32 number);

    /// Both need `lock`. `add` takes the place that `attr.index` names, which must be free.
    int add(const ib_gid_attr& attr);
    void remove(verbsim::rdma::GidEntry& entry);
    /// With `lock` or `rwlock`: the valid entry at `index`, or null.
    [[nodiscard]] verbsim::rdma::GidEntry* valid_at(std::size_t index) const;
    /// The same as a whole, taking `rwlock` itself. Under `lock`, valid entries stay.
    verbsim::arena::Vector<verbsim::rdma::GidEntry*> valid_entries();
    /// The first free index from `first` to before `end`, or -1. It needs `lock`.
    int free_index(int first, int end);

    ib_device& device;
    u32 port;
    int size;
    /// Held for the whole of a change, and so around the driver's `add_gid` and `del_gid`.
    mutex lock{};
    /// Guards `entries`, and `valid` and `ndev` in each.
    rwlock_t rwlock{};
    /// As long as the highest index yet used needs.
    verbsim::arena::Vector<verbsim::rdma::GidEntry*> entries;
};

namespace verbsim::rdma {

/// Makes the RoCE ports' tables match their interfaces' addresses, now and from now on.
void follow_addresses(DeviceState& state);

}  // namespace verbsim::rdma
