/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/types.h>

#define swab16(value) ((u16)__builtin_bswap16(value))
#define swab32(value) ((u32)__builtin_bswap32(value))
#define swab64(value) ((u64)__builtin_bswap64(value))
