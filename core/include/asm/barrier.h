/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/compiler.h>

/*
 * Tasks see each other's accesses in program order, so a fence need only hold
 * back the compiler. The exception is a full fence between real threads.
 */
#define mb() __asm__ __volatile__("lock; orl $0, (%%rsp)" : : : "memory", "cc")
#define rmb() barrier()
#define wmb() barrier()
#define dma_mb() mb()
#define dma_rmb() barrier()
#define dma_wmb() barrier()
#define smp_mb() mb()
#define smp_rmb() barrier()
#define smp_wmb() barrier()
#define smp_mb__before_atomic() barrier()
#define smp_mb__after_atomic() barrier()
#define smp_mb__after_spinlock() barrier()
#define smp_acquire__after_ctrl_dep() barrier()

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
