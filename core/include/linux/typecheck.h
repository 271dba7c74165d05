/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* The compiler warns of a comparison between pointers to different types. */
#define typecheck(type, value)                                 \
	({                                                     \
		(void)sizeof((type *)0 == (typeof(value) *)0); \
		1;                                             \
	})
