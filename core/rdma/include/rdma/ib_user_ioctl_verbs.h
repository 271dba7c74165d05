/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <rdma/ib_user_verbs.h>

#include "../../../abi/rdma/device_attr.h"
#include "../../../abi/rdma/mr.h"
#include "../../../abi/rdma/user_ioctl_verbs.h"
