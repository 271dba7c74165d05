/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* There are no hooks. Modules include this for what it brings in. */

#include <linux/netdevice.h>
#include <linux/skbuff.h>
