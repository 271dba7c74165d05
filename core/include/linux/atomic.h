/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/*
 * atomic_t, atomic64_t and atomic_long_t. Every operation is a compiler
 * built-in, which the instrumentation turns into a checked switch point.
 */

#include <asm/barrier.h>
#include <asm/cmpxchg.h>
#include <linux/types.h>

typedef struct {
	long counter;
} atomic_long_t;

#define ATOMIC64_INIT(value) \
	{                    \
		(value)      \
	}
#define ATOMIC_LONG_INIT(value) \
	{                       \
		(value)         \
	}

/* clang-format off */
#define __ATOMIC_FUNCTION(result, signature, ...) \
	static __always_inline result signature { __VA_ARGS__; }

/* The operations that come in four orderings, such as atomic_fetch_add_release(). */
#define __ATOMIC_ORDERED(a, T, suffix, order) \
	__ATOMIC_FUNCTION(T, a##_add_return##suffix(T i, a##_t *v), return __atomic_add_fetch(&v->counter, i, order)) \
	__ATOMIC_FUNCTION(T, a##_sub_return##suffix(T i, a##_t *v), return __atomic_sub_fetch(&v->counter, i, order)) \
	__ATOMIC_FUNCTION(T, a##_inc_return##suffix(a##_t *v), return __atomic_add_fetch(&v->counter, 1, order)) \
	__ATOMIC_FUNCTION(T, a##_dec_return##suffix(a##_t *v), return __atomic_sub_fetch(&v->counter, 1, order)) \
	__ATOMIC_FUNCTION(T, a##_fetch_add##suffix(T i, a##_t *v), return __atomic_fetch_add(&v->counter, i, order)) \
	__ATOMIC_FUNCTION(T, a##_fetch_sub##suffix(T i, a##_t *v), return __atomic_fetch_sub(&v->counter, i, order)) \
	__ATOMIC_FUNCTION(T, a##_fetch_inc##suffix(a##_t *v), return __atomic_fetch_add(&v->counter, 1, order)) \
	__ATOMIC_FUNCTION(T, a##_fetch_dec##suffix(a##_t *v), return __atomic_fetch_sub(&v->counter, 1, order)) \
	__ATOMIC_FUNCTION(T, a##_fetch_and##suffix(T i, a##_t *v), return __atomic_fetch_and(&v->counter, i, order)) \
	__ATOMIC_FUNCTION(T, a##_fetch_andnot##suffix(T i, a##_t *v), return __atomic_fetch_and(&v->counter, ~i, order)) \
	__ATOMIC_FUNCTION(T, a##_fetch_or##suffix(T i, a##_t *v), return __atomic_fetch_or(&v->counter, i, order)) \
	__ATOMIC_FUNCTION(T, a##_fetch_xor##suffix(T i, a##_t *v), return __atomic_fetch_xor(&v->counter, i, order)) \
	__ATOMIC_FUNCTION(bool, a##_add_negative##suffix(T i, a##_t *v), return __atomic_add_fetch(&v->counter, i, order) < 0) \
	__ATOMIC_FUNCTION(T, a##_xchg##suffix(a##_t *v, T i), return __xchg(&v->counter, i, order)) \
	__ATOMIC_FUNCTION(T, a##_cmpxchg##suffix(a##_t *v, T old, T i), return __cmpxchg(&v->counter, old, i, order)) \
	__ATOMIC_FUNCTION(bool, a##_try_cmpxchg##suffix(a##_t *v, T *old, T i), return __try_cmpxchg(&v->counter, old, i, order))

/* Adds @step for as long as @allowed holds of the value, and leaves the last value seen in "old". */
#define __ATOMIC_ADD_IF(T, allowed, step) \
	T old = __atomic_load_n(&v->counter, __ATOMIC_RELAXED); \
	while ((allowed) && !try_cmpxchg(&v->counter, &old, (u64)old + (step))) {}

#define __ATOMIC_FAMILY(a, T) \
	__ATOMIC_ORDERED(a, T, , __ATOMIC_SEQ_CST) \
	__ATOMIC_ORDERED(a, T, _acquire, __ATOMIC_ACQUIRE) \
	__ATOMIC_ORDERED(a, T, _release, __ATOMIC_RELEASE) \
	__ATOMIC_ORDERED(a, T, _relaxed, __ATOMIC_RELAXED) \
	__ATOMIC_FUNCTION(T, a##_read(const a##_t *v), return __atomic_load_n(&v->counter, __ATOMIC_RELAXED)) \
	__ATOMIC_FUNCTION(T, a##_read_acquire(const a##_t *v), return __atomic_load_n(&v->counter, __ATOMIC_ACQUIRE)) \
	__ATOMIC_FUNCTION(void, a##_set(a##_t *v, T i), __atomic_store_n(&v->counter, i, __ATOMIC_RELAXED)) \
	__ATOMIC_FUNCTION(void, a##_set_release(a##_t *v, T i), __atomic_store_n(&v->counter, i, __ATOMIC_RELEASE)) \
	__ATOMIC_FUNCTION(void, a##_add(T i, a##_t *v), __atomic_fetch_add(&v->counter, i, __ATOMIC_RELAXED)) \
	__ATOMIC_FUNCTION(void, a##_sub(T i, a##_t *v), __atomic_fetch_sub(&v->counter, i, __ATOMIC_RELAXED)) \
	__ATOMIC_FUNCTION(void, a##_inc(a##_t *v), __atomic_fetch_add(&v->counter, 1, __ATOMIC_RELAXED)) \
	__ATOMIC_FUNCTION(void, a##_dec(a##_t *v), __atomic_fetch_sub(&v->counter, 1, __ATOMIC_RELAXED)) \
	__ATOMIC_FUNCTION(void, a##_and(T i, a##_t *v), __atomic_fetch_and(&v->counter, i, __ATOMIC_RELAXED)) \
	__ATOMIC_FUNCTION(void, a##_andnot(T i, a##_t *v), __atomic_fetch_and(&v->counter, ~i, __ATOMIC_RELAXED)) \
	__ATOMIC_FUNCTION(void, a##_or(T i, a##_t *v), __atomic_fetch_or(&v->counter, i, __ATOMIC_RELAXED)) \
	__ATOMIC_FUNCTION(void, a##_xor(T i, a##_t *v), __atomic_fetch_xor(&v->counter, i, __ATOMIC_RELAXED)) \
	__ATOMIC_FUNCTION(bool, a##_sub_and_test(T i, a##_t *v), return !__atomic_sub_fetch(&v->counter, i, __ATOMIC_SEQ_CST)) \
	__ATOMIC_FUNCTION(bool, a##_dec_and_test(a##_t *v), return !__atomic_sub_fetch(&v->counter, 1, __ATOMIC_SEQ_CST)) \
	__ATOMIC_FUNCTION(bool, a##_inc_and_test(a##_t *v), return !__atomic_add_fetch(&v->counter, 1, __ATOMIC_SEQ_CST)) \
	__ATOMIC_FUNCTION(T, a##_fetch_add_unless(a##_t *v, T i, T u), __ATOMIC_ADD_IF(T, old != u, i) return old) \
	__ATOMIC_FUNCTION(bool, a##_add_unless(a##_t *v, T i, T u), __ATOMIC_ADD_IF(T, old != u, i) return old != u) \
	__ATOMIC_FUNCTION(bool, a##_inc_not_zero(a##_t *v), __ATOMIC_ADD_IF(T, old != 0, 1) return old != 0) \
	__ATOMIC_FUNCTION(bool, a##_inc_unless_negative(a##_t *v), __ATOMIC_ADD_IF(T, old >= 0, 1) return old >= 0) \
	__ATOMIC_FUNCTION(bool, a##_dec_unless_positive(a##_t *v), __ATOMIC_ADD_IF(T, old <= 0, -1) return old <= 0) \
	__ATOMIC_FUNCTION(T, a##_dec_if_positive(a##_t *v), __ATOMIC_ADD_IF(T, old > 0, -1) return (u64)old - 1)

__ATOMIC_FAMILY(atomic, int)
__ATOMIC_FAMILY(atomic64, s64)
__ATOMIC_FAMILY(atomic_long, long)
/* clang-format on */

#define atomic_cond_read_acquire(v, condition) \
	smp_cond_load_acquire(&(v)->counter, condition)
#define atomic_cond_read_relaxed(v, condition) \
	smp_cond_load_relaxed(&(v)->counter, condition)
#define atomic64_cond_read_acquire(v, condition) \
	smp_cond_load_acquire(&(v)->counter, condition)
#define atomic64_cond_read_relaxed(v, condition) \
	smp_cond_load_relaxed(&(v)->counter, condition)
