/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/atomic.h>
#include <linux/completion.h>
#include <linux/netdevice.h>
#include <rdma/ib_addr.h>
#include <rdma/ib_verbs.h>

#include "../../../abi/rdma/ib_sa.h"

static __always_inline bool sa_path_is_roce(const struct sa_path_rec *path)
{
	return path->rec_type == SA_PATH_REC_TYPE_ROCE_V1 ||
	       path->rec_type == SA_PATH_REC_TYPE_ROCE_V2;
}

static __always_inline u8 *sa_path_get_dmac(struct sa_path_rec *path)
{
	return sa_path_is_roce(path) ? path->roce.dmac : NULL;
}

static __always_inline enum ib_gid_type
sa_conv_pathrec_to_gid_type(const struct sa_path_rec *path)
{
	if (!sa_path_is_roce(path))
		return IB_GID_TYPE_IB;
	return path->rec_type == SA_PATH_REC_TYPE_ROCE_V1 ?
		       IB_GID_TYPE_ROCE :
		       IB_GID_TYPE_ROCE_UDP_ENCAP;
}
