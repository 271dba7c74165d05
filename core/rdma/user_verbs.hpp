// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

/// The host's <rdma/ib_user_verbs.h>, made to sit beside core/abi/rdma whatever its age. Include this in its place,
/// and before any host header that includes it, such as <rdma/rdma_user_cm.h>.
///
/// It has the write commands and `ib_uverbs_wc`. Linux 6.1's lacks only values that the kernel's own enumerations
/// share: use `IB_WR_FLUSH`, `IB_WC_ATOMIC_WRITE`, `IB_DEVICE_FLUSH_GLOBAL` and so on.

#include "core/abi/rdma/device_attr.h"
#include "core/abi/rdma/user_ioctl_verbs.h"
#include "core/abi/rdma/wr.h"

// From Linux 6.2 on, the host's header repeats two enumerations of wr.h.
// NOLINTBEGIN(readability-identifier-naming)
#define ib_placement_type host_placement_type
#define ib_selectivity_level host_selectivity_level
#define IB_FLUSH_GLOBAL HOST_FLUSH_GLOBAL
#define IB_FLUSH_PERSISTENT HOST_FLUSH_PERSISTENT
#define IB_FLUSH_RANGE HOST_FLUSH_RANGE
#define IB_FLUSH_MR HOST_FLUSH_MR
// NOLINTEND(readability-identifier-naming)
#include <rdma/ib_user_verbs.h>
#undef ib_placement_type
#undef ib_selectivity_level
#undef IB_FLUSH_GLOBAL
#undef IB_FLUSH_PERSISTENT
#undef IB_FLUSH_RANGE
#undef IB_FLUSH_MR
#undef IB_DEVICE_NAME_MAX
