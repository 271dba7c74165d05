/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/in.h>
#include <linux/in6.h>
#include <net/net_namespace.h>

#define INET_ADDRSTRLEN 16
#define INET6_ADDRSTRLEN 48
