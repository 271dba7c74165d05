/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/stddef.h>

#define BITS_PER_LONG 64
#define BITS_PER_LONG_LONG 64
#define __BITS_PER_LONG 64

typedef u8 uint8_t, u_int8_t, u_char, unchar;
typedef u16 uint16_t, u_int16_t, u_short, ushort;
typedef u32 uint32_t, u_int32_t, u_int, uint;
typedef u64 uint64_t, u_int64_t;
typedef unsigned long u_long, ulong, uintptr_t;
typedef s8 int8_t;
typedef s16 int16_t;
typedef s32 int32_t;
typedef s64 int64_t;
typedef long intptr_t, ptrdiff_t;
typedef unsigned __int128 u128;

#define __aligned_u64 __u64 __aligned(8)
#define __aligned_s64 __s64 __aligned(8)
#define __aligned_be64 __be64 __aligned(8)
#define __aligned_le64 __le64 __aligned(8)
#define aligned_u64 __aligned_u64

typedef u16 __sum16;
typedef u32 __wsum;
typedef unsigned int __poll_t;
typedef unsigned int fmode_t;
typedef unsigned int slab_flags_t;
typedef unsigned short umode_t;
typedef u32 dev_t;
typedef int pid_t;
typedef int clockid_t;
typedef unsigned int uid_t, gid_t;
typedef long off_t;
typedef long long loff_t;
typedef unsigned long pgoff_t;
typedef u64 sector_t;
typedef u64 dma_addr_t;
typedef u64 phys_addr_t;
typedef phys_addr_t resource_size_t;
typedef unsigned long irq_hw_number_t;
typedef s64 ktime_t;

typedef size_t __kernel_size_t;
typedef ssize_t __kernel_ssize_t;
typedef long __kernel_long_t;
typedef unsigned long __kernel_ulong_t;
typedef int __kernel_pid_t;

typedef void (*rcu_callback_t)(struct rcu_head *head);
typedef int (*cmp_func_t)(const void *left, const void *right);
typedef int (*cmp_r_func_t)(const void *left, const void *right,
			    const void *priv);
typedef void (*swap_func_t)(void *left, void *right, int size);
typedef void (*swap_r_func_t)(void *left, void *right, int size,
			      const void *priv);

#define ATOMIC_INIT(value) \
	{                  \
		(value)    \
	}
#define DECLARE_BITMAP(name, bits) \
	unsigned long name[((bits) + BITS_PER_LONG - 1) / BITS_PER_LONG]
