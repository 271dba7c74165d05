/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#define _RET_IP_ ((unsigned long)__builtin_return_address(0))
#define _THIS_IP_                                                      \
	({                                                             \
		unsigned long __ip;                                    \
		__asm__ __volatile__("lea 0(%%rip), %0" : "=r"(__ip)); \
		__ip;                                                  \
	})
