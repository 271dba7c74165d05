/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <net/ip6_route.h>
#include <net/udp.h>
