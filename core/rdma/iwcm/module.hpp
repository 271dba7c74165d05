// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "core/abi/workqueue.h"

namespace verbsim::rdma::iwcm {

/// iw_cm_wq, on which every consumer's handler runs. The first call makes it, and may sleep.
workqueue_struct* workqueue();

}  // namespace verbsim::rdma::iwcm
