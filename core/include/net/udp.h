/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/udp.h>
#include <net/ip.h>
#include <net/ipv6.h>
