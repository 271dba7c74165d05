// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <atomic>

#include "core/abi/rcu.h"
#include "core/abi/rdma/user_mmap.h"
#include "core/base/arena.hpp"

namespace verbsim::rdma {

/// An area that `rdma_user_mmap_io` filled. It is the area's `vm_private_data`.
struct IoMapping {
    ib_uverbs_file* file;
    vm_area_struct* area;
    rdma_user_mmap_entry* entry;
};

}  // namespace verbsim::rdma

/// As much of an open uverbs file as ib_core knows. uapi/uverbs has the rest.
struct ib_uverbs_file {
    /// The device's. Every command runs in a read section of it.
    srcu_struct* disassociate_srcu = nullptr;
    /// Guards `umaps`, and orders insertions into the context's `mmap_xa`.
    mutex umap_lock{};
    verbsim::arena::Vector<verbsim::rdma::IoMapping*> umaps;
};

namespace verbsim::rdma {

/// Makes `area` one of the file's `umaps`, holding `entry` if there is one. `memory` comes from kmalloc.
void track_io_mapping(ib_uverbs_file& file, void* memory, vm_area_struct& area, rdma_user_mmap_entry* entry);

}  // namespace verbsim::rdma
