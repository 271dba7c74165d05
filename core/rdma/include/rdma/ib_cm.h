/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <rdma/ib_sa.h>
#include <rdma/rdma_cm.h>

#include "../../../abi/rdma/ib_cm.h"
