/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/in6.h>
#include <linux/socket.h>
#include <rdma/ib_addr.h>
#include <rdma/ib_sa.h>

#include "../../../abi/rdma/rdma_cm.h"

#define RDMA_MAX_PRIVATE_DATA 256

#define RDMA_IB_IP_PS_MASK (~0xffffULL)
#define RDMA_IB_IP_PS_TCP ((u64)RDMA_PS_TCP << 16)
#define RDMA_IB_IP_PS_UDP ((u64)RDMA_PS_UDP << 16)
#define RDMA_IB_IP_PS_IB ((u64)RDMA_PS_IB << 16)

#define rdma_create_id(net, handler, context, space, qp_type)          \
	__rdma_create_kernel_id(net, handler, context, space, qp_type, \
				KBUILD_MODNAME)
