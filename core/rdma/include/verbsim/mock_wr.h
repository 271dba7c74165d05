/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* Work requests that only verbsim's mock devices take. Linux has no such header. */
#include "../../../abi/rdma/mock_wr.h"
