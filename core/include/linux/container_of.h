/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/build_bug.h>
#include <linux/stddef.h>

#define typeof_member(type, member) typeof(((type *)0)->member)

#define container_of(pointer, type, member)                                         \
	({                                                                          \
		_Static_assert(                                                     \
			__same_type(*(pointer), ((type *)0)->member) ||             \
				__same_type(*(pointer), void),                      \
			"container_of(): the pointer is not of the member's type"); \
		(type *)((char *)(pointer)-offsetof(type, member));                 \
	})

#define container_of_const(pointer, type, member) \
	_Generic(pointer, const typeof(*(pointer)) *: (const type *)container_of(pointer, type, member), \
		default: container_of(pointer, type, member))
