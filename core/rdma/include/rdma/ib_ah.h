/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* The accessors of an address vector. Modules get them from ib_verbs.h. */

#include <linux/string.h>

#include "../../../abi/rdma/ah.h"

/* clang-format off */
#define __RDMA_AH_FIELD(type, field) \
	static __always_inline type rdma_ah_get_##field(const struct rdma_ah_attr *attr) { return attr->field; } \
	static __always_inline void rdma_ah_set_##field(struct rdma_ah_attr *attr, type value) { attr->field = value; }

__RDMA_AH_FIELD(u8, sl)
__RDMA_AH_FIELD(u32, port_num)
__RDMA_AH_FIELD(u8, static_rate)
__RDMA_AH_FIELD(enum ib_ah_flags, ah_flags)
/* clang-format on */

#define rdma_ah_retrieve_grh(attr) (&(attr)->grh)
#define rdma_ah_read_grh(attr) ((const struct ib_global_route *)&(attr)->grh)
#define rdma_ah_set_dgid_raw(attr, bytes) \
	((void)memcpy(&(attr)->grh.dgid, bytes, sizeof(union ib_gid)))
#define rdma_ah_set_subnet_prefix(attr, prefix) \
	((void)((attr)->grh.dgid.global.subnet_prefix = (prefix)))
#define rdma_ah_set_interface_id(attr, id) \
	((void)((attr)->grh.dgid.global.interface_id = (id)))

static __always_inline u8 *rdma_ah_retrieve_dmac(struct rdma_ah_attr *attr)
{
	return attr->type == RDMA_AH_ATTR_TYPE_ROCE ? attr->roce.dmac : NULL;
}

static __always_inline u8 rdma_ah_get_path_bits(const struct rdma_ah_attr *attr)
{
	return attr->type == RDMA_AH_ATTR_TYPE_IB  ? attr->ib.src_path_bits :
	       attr->type == RDMA_AH_ATTR_TYPE_OPA ? attr->opa.src_path_bits :
						     0;
}
