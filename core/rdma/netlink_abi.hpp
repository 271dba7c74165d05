// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

// The host's <rdma/rdma_netlink.h>. Some of its versions have names that core/abi has as well, so those are hidden.

// NOLINTBEGIN(readability-identifier-naming)
#define RDMA_NODE_IB_CA HOST_RDMA_NODE_IB_CA
#define RDMA_NODE_IB_SWITCH HOST_RDMA_NODE_IB_SWITCH
#define RDMA_NODE_IB_ROUTER HOST_RDMA_NODE_IB_ROUTER
#define RDMA_NODE_RNIC HOST_RDMA_NODE_RNIC
#define RDMA_NODE_USNIC HOST_RDMA_NODE_USNIC
#define RDMA_NODE_USNIC_UDP HOST_RDMA_NODE_USNIC_UDP
#define RDMA_NODE_UNSPECIFIED HOST_RDMA_NODE_UNSPECIFIED
#define rdma_nl_dev_type host_rdma_nl_dev_type
#define RDMA_DEVICE_TYPE_SMI HOST_RDMA_DEVICE_TYPE_SMI
#define rdma_nl_name_assign_type host_rdma_nl_name_assign_type
#define RDMA_NAME_ASSIGN_TYPE_UNKNOWN HOST_RDMA_NAME_ASSIGN_TYPE_UNKNOWN
#define RDMA_NAME_ASSIGN_TYPE_USER HOST_RDMA_NAME_ASSIGN_TYPE_USER
// NOLINTEND(readability-identifier-naming)

#include <rdma/rdma_netlink.h>

#undef RDMA_NODE_IB_CA
#undef RDMA_NODE_IB_SWITCH
#undef RDMA_NODE_IB_ROUTER
#undef RDMA_NODE_RNIC
#undef RDMA_NODE_USNIC
#undef RDMA_NODE_USNIC_UDP
#undef RDMA_NODE_UNSPECIFIED
#undef rdma_nl_dev_type
#undef RDMA_DEVICE_TYPE_SMI
#undef rdma_nl_name_assign_type
#undef RDMA_NAME_ASSIGN_TYPE_UNKNOWN
#undef RDMA_NAME_ASSIGN_TYPE_USER
