/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/completion.h>
#include <linux/kref.h>
#include <linux/sched.h>
#include <linux/xarray.h>

#include "../../../abi/rdma/restrack.h"

#define RESTRACK_DD XA_MARK_1

#define rdma_restrack_no_track(entry) ((void)((entry)->no_track = 1))
#define rdma_restrack_is_tracked(entry) (!(entry)->no_track)
