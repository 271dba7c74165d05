/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <uapi/rdma/rdma_user_rxe.h>
