/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <asm/barrier.h>
#include <asm/cmpxchg.h>
#include <linux/compiler.h>
#include <linux/types.h>

/* The instrumentation sees the compiler's atomic operations. Linux derives the rest from these. */
#define __verbsim_relaxed(operation, i, v) \
	__atomic_##operation(&(v)->counter, i, __ATOMIC_RELAXED)
#define __verbsim_ordered(operation, i, v) \
	__atomic_##operation(&(v)->counter, i, __ATOMIC_SEQ_CST)

#define ATOMIC64_INIT(i) \
	{                \
		(i)      \
	}

#define arch_atomic_read(v) __atomic_load_n(&(v)->counter, __ATOMIC_RELAXED)
#define arch_atomic_set(v, i) __verbsim_relaxed(store_n, i, v)
#define arch_atomic_add(i, v) ((void)__verbsim_relaxed(fetch_add, i, v))
#define arch_atomic_sub(i, v) ((void)__verbsim_relaxed(fetch_sub, i, v))
#define arch_atomic_and(i, v) ((void)__verbsim_relaxed(fetch_and, i, v))
#define arch_atomic_or(i, v) ((void)__verbsim_relaxed(fetch_or, i, v))
#define arch_atomic_xor(i, v) ((void)__verbsim_relaxed(fetch_xor, i, v))
#define arch_atomic_add_return(i, v) __verbsim_ordered(add_fetch, i, v)
#define arch_atomic_sub_return(i, v) __verbsim_ordered(sub_fetch, i, v)
#define arch_atomic_fetch_add(i, v) __verbsim_ordered(fetch_add, i, v)
#define arch_atomic_fetch_sub(i, v) __verbsim_ordered(fetch_sub, i, v)
#define arch_atomic_fetch_and(i, v) __verbsim_ordered(fetch_and, i, v)
#define arch_atomic_fetch_or(i, v) __verbsim_ordered(fetch_or, i, v)
#define arch_atomic_fetch_xor(i, v) __verbsim_ordered(fetch_xor, i, v)
#define arch_atomic_xchg(v, i) arch_xchg(&(v)->counter, i)
#define arch_atomic_cmpxchg(v, old, i) arch_cmpxchg(&(v)->counter, old, i)
#define arch_atomic_try_cmpxchg(v, old, i) \
	arch_try_cmpxchg(&(v)->counter, old, i)

#define arch_atomic64_read arch_atomic_read
#define arch_atomic64_set arch_atomic_set
#define arch_atomic64_add arch_atomic_add
#define arch_atomic64_sub arch_atomic_sub
#define arch_atomic64_and arch_atomic_and
#define arch_atomic64_or arch_atomic_or
#define arch_atomic64_xor arch_atomic_xor
#define arch_atomic64_add_return arch_atomic_add_return
#define arch_atomic64_sub_return arch_atomic_sub_return
#define arch_atomic64_fetch_add arch_atomic_fetch_add
#define arch_atomic64_fetch_sub arch_atomic_fetch_sub
#define arch_atomic64_fetch_and arch_atomic_fetch_and
#define arch_atomic64_fetch_or arch_atomic_fetch_or
#define arch_atomic64_fetch_xor arch_atomic_fetch_xor
#define arch_atomic64_xchg arch_atomic_xchg
#define arch_atomic64_cmpxchg arch_atomic_cmpxchg
#define arch_atomic64_try_cmpxchg arch_atomic_try_cmpxchg
