/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include_next <asm/barrier.h>

#ifndef VERBSIM_NO_CHECKS
/* @kind: 0 for all accesses, 1 and 2 for reads and writes, 3 and 4 for those among CPUs. */
void verbsim_barrier(int kind);

#undef mb
#undef rmb
#undef wmb
#undef dma_mb
#undef dma_rmb
#undef dma_wmb
#undef __smp_mb
#undef __smp_rmb
#undef __smp_wmb
#undef __smp_store_mb
#undef __smp_store_release
#undef __smp_load_acquire
#undef __smp_mb__before_atomic
#undef __smp_mb__after_atomic

#define mb() verbsim_barrier(0)
#define rmb() verbsim_barrier(1)
#define wmb() verbsim_barrier(2)
#define dma_mb() mb()
#define dma_rmb() rmb()
#define dma_wmb() wmb()
#define __smp_mb() mb()
#define __smp_rmb() verbsim_barrier(3)
#define __smp_wmb() verbsim_barrier(4)
#define __smp_mb__before_atomic() mb()
#define __smp_mb__after_atomic() mb()
#define smp_mb__after_spinlock() mb()
#define __smp_store_mb(place, value)      \
	({                                \
		WRITE_ONCE(place, value); \
		mb();                     \
	})

#define __smp_store_release(pointer, value)                        \
	__atomic_store_n(pointer, (__typeof__(*(pointer)))(value), \
			 __ATOMIC_RELEASE)
#define __smp_load_acquire(pointer) __atomic_load_n(pointer, __ATOMIC_ACQUIRE)
#endif
