/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/sysfs.h>
#include "../../../abi/rdma/sysfs.h"

#define IB_PORT_ATTR_RO(_name) \
	struct ib_port_attribute ib_port_attr_##_name = __ATTR_RO(_name)
#define IB_PORT_ATTR_WO(_name) \
	struct ib_port_attribute ib_port_attr_##_name = __ATTR_WO(_name)
#define IB_PORT_ATTR_RW(_name) \
	struct ib_port_attribute ib_port_attr_##_name = __ATTR_RW(_name)
#define IB_PORT_ATTR_ADMIN_RW(_name)                    \
	struct ib_port_attribute ib_port_attr_##_name = \
		__ATTR_RW_MODE(_name, 0600)
