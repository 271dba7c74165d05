/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* Attributes and annotations. Those that only sparse reads are empty. */

#define __user
#define __kernel
#define __iomem
#define __percpu
#define __rcu
#define __force
#define __bitwise
#define __nocast
#define __safe
#define __private
#define __must_hold(lock)
#define __acquires(lock)
#define __cond_acquires(lock)
#define __releases(lock)
#define __acquire(lock) ((void)0)
#define __release(lock) ((void)0)
#define __cond_lock(lock, condition) (condition)
#define __chk_user_ptr(pointer) ((void)0)
#define ACCESS_PRIVATE(pointer, member) ((pointer)->member)

#define __counted_by(member)
#define __counted_by_le(member)
#define __counted_by_be(member)
#define __randomize_layout
#define __no_randomize_layout
#define __read_mostly
#define __ro_after_init __section(".data..ro_after_init")
#define __latent_entropy
#define __sched
#define notrace
#define asmlinkage

#define inline inline __attribute__((__gnu_inline__, __unused__))
#define __always_inline inline __attribute__((__always_inline__))
#define noinline __attribute__((__noinline__))
#define noinline_for_stack noinline
#define fallthrough __attribute__((__fallthrough__))
#define __alias(symbol) __attribute__((__alias__(#symbol)))
#define __aligned(bytes) __attribute__((__aligned__(bytes)))
#define __aligned_largest __attribute__((__aligned__))
#define __alloc_size(...) __attribute__((__alloc_size__(__VA_ARGS__)))
#define __always_unused __attribute__((__unused__))
#define __attribute_const__ __attribute__((__const__))
#define __cleanup(function) __attribute__((__cleanup__(function)))
#define __cold __attribute__((__cold__))
#define __deprecated
#define __flatten __attribute__((__flatten__))
#define __malloc __attribute__((__malloc__))
#define __maybe_unused __attribute__((__unused__))
#define __must_check __attribute__((__warn_unused_result__))
#define __no_kcsan __attribute__((__no_sanitize_thread__))
#define __noclone __attribute__((__noclone__))
#define __nonstring __attribute__((__nonstring__))
#define __noreturn __attribute__((__noreturn__))
#define __packed __attribute__((__packed__))
#define __printf(pattern, first) \
	__attribute__((__format__(printf, pattern, first)))
#define __pure __attribute__((__pure__))
#define __scanf(pattern, first) \
	__attribute__((__format__(scanf, pattern, first)))
#define __section(name) __attribute__((__section__(name)))
#define __used __attribute__((__used__))
#define __visible __attribute__((__externally_visible__))
#define __weak __attribute__((__weak__))
#define __compiletime_error(message) __attribute__((__error__(message)))

#define ___PASTE(left, right) left##right
#define __PASTE(left, right) ___PASTE(left, right)
#define __UNIQUE_ID(prefix) __PASTE(__PASTE(__UNIQUE_ID_, prefix), __COUNTER__)

#define __same_type(left, right) \
	__builtin_types_compatible_p(typeof(left), typeof(right))
/* The value of a comma expression has no qualifiers. */
#define __unqual_scalar_typeof(value) typeof(((void)0, (value)))
