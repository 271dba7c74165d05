/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <asm/extable.h>
#include <asm/page.h>
#include <linux/instrumented.h>
#include <linux/string.h>

/* Other headers count on getting these from here, since x86 has had address masking. Before that they form a cycle. */
#include <linux/version.h>
#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 4, 0)
#include <asm/tlbflush.h>
#include <linux/mm_types.h>
#include <linux/mmap_lock.h>
#endif

/* A user address is never followed: these three reach the process, and give the bytes that they could not. */
unsigned long raw_copy_from_user(void *to, const void __user *from,
				 unsigned long size);
unsigned long raw_copy_to_user(void __user *to, const void *from,
			       unsigned long size);
unsigned long __clear_user(void __user *to, unsigned long size);

#define __clear_user __clear_user
#define __access_ok(address, size) \
	((unsigned long)(address) + (size) >= (unsigned long)(address))
#define access_ok __access_ok

#include <asm-generic/uaccess.h>
