/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/socket.h>

#define IN6ADDR_ANY_INIT          \
	{                         \
		{                 \
			{         \
				0 \
			}         \
		}                 \
	}
#define IN6ADDR_LOOPBACK_INIT            \
	{                                \
		{                        \
			{                \
				[15] = 1 \
			}                \
		}                        \
	}

static const struct in6_addr in6addr_any __maybe_unused = IN6ADDR_ANY_INIT;
static const struct in6_addr in6addr_loopback __maybe_unused =
	IN6ADDR_LOOPBACK_INIT;
