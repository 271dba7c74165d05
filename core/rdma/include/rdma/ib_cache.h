/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <rdma/ib_verbs.h>

#include "../../../abi/rdma/cache.h"
