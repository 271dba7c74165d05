// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "core/abi/rdma/verbs.h"

namespace verbsim::rdma {

/// Checks a consumer's address vector and, for as long as this lives, fills in its `sgid_attr` from `sgid_index`.
class SourceGid {
public:
    /// A null `attr` stands for a vector that the call does not use.
    SourceGid(ib_device* device, rdma_ah_attr* attr);
    SourceGid(const SourceGid&) = delete;
    SourceGid& operator=(const SourceGid&) = delete;
    ~SourceGid();

    /// 0, or why the vector cannot be used.
    [[nodiscard]] int error() const { return error_; }
    /// Makes an object's reference refer to this GID, or to none if the vector has no GRH.
    void store_in(const ib_gid_attr*& reference) const;

private:
    rdma_ah_attr* attr_;
    bool borrowed_ = false;
    int error_ = 0;
};

bool is_multicast(const ib_gid& gid);

/// Finds a RoCE vector's destination MAC address. It may sleep, and needs `sgid_attr`.
int resolve_dmac(rdma_ah_attr& attr);

}  // namespace verbsim::rdma
