/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/compiler.h>

#include "../../abi/barrier.h"

#ifdef VERBSIM_NO_CHECKS
/* x86 reorders only a store and a later load. */
#define __fence(kind)                                                \
	({                                                           \
		if ((kind) == VERBSIM_MB)                            \
			__asm__ __volatile__("lock; orl $0, (%%rsp)" \
					     :                       \
					     :                       \
					     : "memory", "cc");      \
		barrier();                                           \
	})
#define __fence_beside_atomic() barrier()
#else
#define __fence(kind) verbsim_barrier(kind)
#define __fence_beside_atomic() __fence(VERBSIM_MB)
#endif

#define mb() __fence(VERBSIM_MB)
#define rmb() __fence(VERBSIM_RMB)
#define wmb() __fence(VERBSIM_WMB)
#define dma_mb() mb()
#define dma_rmb() rmb()
#define dma_wmb() wmb()
#define smp_mb() mb()
#define smp_rmb() __fence(VERBSIM_SMP_RMB)
#define smp_wmb() __fence(VERBSIM_SMP_WMB)
#define smp_mb__before_atomic() __fence_beside_atomic()
#define smp_mb__after_atomic() __fence_beside_atomic()
#define smp_mb__after_spinlock() __fence_beside_atomic()
#define smp_mb__after_unlock_lock() __fence_beside_atomic()
#define smp_acquire__after_ctrl_dep() smp_rmb()

#define smp_load_acquire(pointer) __atomic_load_n(pointer, __ATOMIC_ACQUIRE)
#define smp_store_release(pointer, value)                                \
	do {                                                             \
		__unqual_scalar_typeof(*(pointer)) __released = (value); \
		__atomic_store_n(pointer, __released, __ATOMIC_RELEASE); \
	} while (0)
#define smp_store_mb(variable, value) \
	((void)__atomic_exchange_n(&(variable), value, __ATOMIC_SEQ_CST))

/* @condition sees the loaded value as VAL. */
#define __smp_cond_load(pointer, condition, order)                            \
	({                                                                    \
		typeof(pointer) __watched = (pointer);                        \
		__unqual_scalar_typeof(*__watched) VAL;                       \
		while (VAL = __atomic_load_n(__watched, order), !(condition)) \
			cpu_relax();                                          \
		VAL;                                                          \
	})
#define smp_cond_load_relaxed(pointer, condition) \
	__smp_cond_load(pointer, condition, __ATOMIC_RELAXED)
#define smp_cond_load_acquire(pointer, condition) \
	__smp_cond_load(pointer, condition, __ATOMIC_ACQUIRE)
