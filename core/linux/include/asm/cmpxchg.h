/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include_next <asm/cmpxchg.h>

/* The instrumentation sees the compiler's atomic operations, and not x86's assembly. */
#undef arch_xchg
#undef __cmpxchg
#undef __cmpxchg_local
#undef __try_cmpxchg
#undef __try_cmpxchg_local
#undef xadd

#define arch_xchg(pointer, value)                                             \
	({                                                                    \
		__typeof__(((void)0, *(pointer))) __given = (value), __taken; \
		__atomic_exchange(pointer, &__given, &__taken,                \
				  __ATOMIC_SEQ_CST);                          \
		__taken;                                                      \
	})
#define __try_cmpxchg(pointer, expected, value, size)                       \
	__atomic_compare_exchange_n(pointer, expected,                      \
				    (__typeof__(*(pointer)))(value), false, \
				    __ATOMIC_SEQ_CST, __ATOMIC_RELAXED)
#define __cmpxchg(pointer, expected, value, size)                        \
	({                                                               \
		__auto_type __seen = (__typeof__(*(pointer)))(expected); \
		__try_cmpxchg(pointer, &__seen, value, size);            \
		__seen;                                                  \
	})
#define __cmpxchg_local __cmpxchg
#define __try_cmpxchg_local __try_cmpxchg
#define xadd(pointer, value) \
	__atomic_fetch_add(pointer, value, __ATOMIC_SEQ_CST)
