/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* The constants that drivers take from here. There is no subnet manager. */

#include <rdma/ib_mad.h>

#define IB_SMP_DATA_SIZE 64
#define IB_SMP_MAX_PATH_HOPS 64
