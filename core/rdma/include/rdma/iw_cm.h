/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/in.h>
#include <rdma/ib_verbs.h>

#include "../../../abi/rdma/iw_cm.h"

#define RDMA_MAX_PRIVATE_DATA 256
