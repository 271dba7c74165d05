/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#define POISON_POINTER_DELTA 0xdead000000000000UL
#define LIST_POISON1 ((void *)(POISON_POINTER_DELTA + 0x100))
#define LIST_POISON2 ((void *)(POISON_POINTER_DELTA + 0x122))
#define POISON_INUSE 0x5a
#define POISON_FREE 0x6b
