/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/types.h>

#define USHRT_MAX ((unsigned short)0xffff)
#define SHRT_MAX ((short)0x7fff)
#define SHRT_MIN ((short)-0x8000)
#define INT_MAX 0x7fffffff
#define INT_MIN (-INT_MAX - 1)
#define UINT_MAX 0xffffffffU
#define LONG_MAX 0x7fffffffffffffffL
#define LONG_MIN (-LONG_MAX - 1)
#define ULONG_MAX 0xffffffffffffffffUL
#define LLONG_MAX 0x7fffffffffffffffLL
#define LLONG_MIN (-LLONG_MAX - 1)
#define ULLONG_MAX 0xffffffffffffffffULL
#define UINTPTR_MAX ULONG_MAX
#define SIZE_MAX ULONG_MAX
#define SSIZE_MAX LONG_MAX
#define PHYS_ADDR_MAX ULLONG_MAX

#define U8_MAX ((u8)0xff)
#define S8_MAX ((s8)0x7f)
#define S8_MIN ((s8)-0x80)
#define U16_MAX USHRT_MAX
#define S16_MAX SHRT_MAX
#define S16_MIN SHRT_MIN
#define U32_MAX UINT_MAX
#define U32_MIN 0U
#define S32_MAX INT_MAX
#define S32_MIN INT_MIN
#define U64_MAX ULLONG_MAX
#define S64_MAX LLONG_MAX
#define S64_MIN LLONG_MIN

#define NAME_MAX 255
#define PATH_MAX 4096
