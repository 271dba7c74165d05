/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/sched.h>
#include <linux/string.h>
#include "../../abi/uaccess.h"

#define get_user(variable, pointer)                                            \
	({                                                                     \
		typeof(*(pointer) + 0) __wide = 0;                             \
		int __error =                                                  \
			copy_from_user(&__wide, pointer, sizeof(*(pointer))) ? \
				-EFAULT :                                      \
				0;                                             \
		(variable) = (typeof(*(pointer)))__wide;                       \
		__error;                                                       \
	})
#define put_user(value, pointer)                                             \
	({                                                                   \
		typeof(*(pointer)) __value = (value);                        \
		copy_to_user(pointer, &__value, sizeof(__value)) ? -EFAULT : \
								   0;        \
	})

#ifndef u64_to_user_ptr
#define u64_to_user_ptr(address) ((void __user *)(uintptr_t)(address))
#endif
