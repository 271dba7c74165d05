/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/types.h>

#define GOLDEN_RATIO_32 0x61c88647
#define GOLDEN_RATIO_64 0x61c8864680b583ebULL

#define hash_32(value, bits) ((u32)(value)*GOLDEN_RATIO_32 >> (32 - (bits)))
#define hash_64(value, bits) \
	((u32)((u64)(value)*GOLDEN_RATIO_64 >> (64 - (bits))))
#define hash_long(value, bits) hash_64(value, bits)
#define hash_ptr(pointer, bits) hash_64((unsigned long)(pointer), bits)
