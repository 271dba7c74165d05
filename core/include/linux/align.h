/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#define __ALIGN_MASK(value, mask) (((value) + (mask)) & ~(mask))
#define ALIGN(value, to) __ALIGN_MASK(value, (typeof(value))(to)-1)
#define ALIGN_DOWN(value, to) ((value) & ~((typeof(value))(to)-1))
#define IS_ALIGNED(value, to) (!((value) & ((typeof(value))(to)-1)))
#define PTR_ALIGN(pointer, to) \
	((typeof(pointer))ALIGN((unsigned long)(pointer), to))
#define PTR_ALIGN_DOWN(pointer, to) \
	((typeof(pointer))ALIGN_DOWN((unsigned long)(pointer), to))
