/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <asm/byteorder.h>
#include <linux/bits.h>
#include <linux/build_bug.h>

#define __bf_shf(mask) __builtin_ctzll(mask)
#define FIELD_MAX(mask) ((typeof(mask))((mask) >> __bf_shf(mask)))
#define FIELD_FIT(mask, value) \
	(!(((typeof(mask))(value) << __bf_shf(mask)) & ~(mask)))
#define FIELD_PREP(mask, value) \
	(((typeof(mask))(value) << __bf_shf(mask)) & (mask))
#define FIELD_PREP_CONST(mask, value) FIELD_PREP(mask, value)
#define FIELD_GET(mask, word) \
	((typeof(mask))(((word) & (mask)) >> __bf_shf(mask)))
