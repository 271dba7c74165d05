/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/compiler.h>

#define __xchg(pointer, value, order) \
	__atomic_exchange_n(pointer, (typeof(*(pointer)))(value), order)
#define xchg(pointer, value) __xchg(pointer, value, __ATOMIC_SEQ_CST)
#define xchg_acquire(pointer, value) __xchg(pointer, value, __ATOMIC_ACQUIRE)
#define xchg_release(pointer, value) __xchg(pointer, value, __ATOMIC_RELEASE)
#define xchg_relaxed(pointer, value) __xchg(pointer, value, __ATOMIC_RELAXED)

#define __try_cmpxchg(pointer, expected, value, order)                     \
	__atomic_compare_exchange_n(pointer, expected,                     \
				    (typeof(*(pointer)))(value), 0, order, \
				    __ATOMIC_RELAXED)
#define try_cmpxchg(...) __try_cmpxchg(__VA_ARGS__, __ATOMIC_SEQ_CST)
#define try_cmpxchg_acquire(...) __try_cmpxchg(__VA_ARGS__, __ATOMIC_ACQUIRE)
#define try_cmpxchg_release(...) __try_cmpxchg(__VA_ARGS__, __ATOMIC_RELEASE)
#define try_cmpxchg_relaxed(...) __try_cmpxchg(__VA_ARGS__, __ATOMIC_RELAXED)
#define try_cmpxchg64(...) try_cmpxchg(__VA_ARGS__)

#define __cmpxchg(pointer, expected, value, order)                       \
	({                                                               \
		__unqual_scalar_typeof(*(pointer)) __found = (expected); \
		__try_cmpxchg(pointer, &__found, value, order);          \
		__found;                                                 \
	})
#define cmpxchg(...) __cmpxchg(__VA_ARGS__, __ATOMIC_SEQ_CST)
#define cmpxchg_acquire(...) __cmpxchg(__VA_ARGS__, __ATOMIC_ACQUIRE)
#define cmpxchg_release(...) __cmpxchg(__VA_ARGS__, __ATOMIC_RELEASE)
#define cmpxchg_relaxed(...) __cmpxchg(__VA_ARGS__, __ATOMIC_RELAXED)
#define cmpxchg_local(...) cmpxchg_relaxed(__VA_ARGS__)
#define cmpxchg64(...) cmpxchg(__VA_ARGS__)
#define cmpxchg64_relaxed(...) cmpxchg_relaxed(__VA_ARGS__)
