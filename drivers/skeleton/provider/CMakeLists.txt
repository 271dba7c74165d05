# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# For rdma-core's build. The driver's folder has skeleton_abi.h and skeleton_hw.h.
include_directories(..)

rdma_provider(skeleton
  cq.c
  device.c
  post.c
  qp.c
)
