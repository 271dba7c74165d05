/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include_next <linux/percpu-defs.h>

/* No offset leads from a per-CPU address to a CPU's copy, so that each allocation can be checked and can leak. */
void *verbsim_cpu_copy(const volatile void *address, unsigned int cpu);
void *verbsim_this_cpu_copy(const volatile void *address, _Bool must_be_pinned);
int verbsim_cpu(void);

/* These are atomic, whatever the task masks, and give the old value. */
enum {
	VERBSIM_READ,
	VERBSIM_SET,
	VERBSIM_ADD,
	VERBSIM_AND,
	VERBSIM_OR,
	VERBSIM_SET_IF
};
unsigned long verbsim_this_cpu(const volatile void *address, int size,
			       int operation, unsigned long value,
			       unsigned long expected);

#undef __PCPU_ATTRS
#define __PCPU_ATTRS(subsection) __attribute__((section("verbsim_percpu")))

#undef per_cpu_ptr
#undef raw_cpu_ptr
#undef this_cpu_ptr
#define __verbsim_cast(pointer, copy) ((typeof(*(pointer)) *)(copy))
#define per_cpu_ptr(pointer, cpu) \
	__verbsim_cast(pointer, verbsim_cpu_copy(pointer, cpu))
#define raw_cpu_ptr(pointer) \
	__verbsim_cast(pointer, verbsim_this_cpu_copy(pointer, 0))
#define this_cpu_ptr(pointer) \
	__verbsim_cast(pointer, verbsim_this_cpu_copy(pointer, 1))

/* On x86 the raw forms are single instructions too, and code relies on that. */
#undef __pcpu_size_call
#undef __pcpu_size_call_return
#undef __pcpu_size_call_return2
#undef __pcpu_size_call_return2bool
#undef __pcpu_size_call_bool
#define __pcpu_size_call(stem, arguments...) ((void)__verbsim_##stem(arguments))
#define __pcpu_size_call_return(stem, arguments...) __verbsim_##stem(arguments)
#define __pcpu_size_call_return2 __pcpu_size_call_return
#define __pcpu_size_call_bool __pcpu_size_call_return
#define __pcpu_size_call_return2bool __pcpu_size_call_return

#define __verbsim_this_cpu(variable, operation, value, expected)            \
	({                                                                  \
		(typeof(variable))verbsim_this_cpu(                         \
			&(variable), sizeof(variable), VERBSIM_##operation, \
			(unsigned long)(value), (unsigned long)(expected)); \
	})

#define __verbsim_this_cpu_read_(variable) \
	__verbsim_this_cpu(variable, READ, 0, 0)
#define __verbsim_this_cpu_xchg_(variable, value) \
	__verbsim_this_cpu(variable, SET, value, 0)
#define __verbsim_this_cpu_write_ __verbsim_this_cpu_xchg_
#define __verbsim_this_cpu_add_(variable, value) \
	__verbsim_this_cpu(variable, ADD, value, 0)
#define __verbsim_this_cpu_and_(variable, value) \
	__verbsim_this_cpu(variable, AND, value, 0)
#define __verbsim_this_cpu_or_(variable, value) \
	__verbsim_this_cpu(variable, OR, value, 0)
#define __verbsim_this_cpu_add_return_(variable, value)               \
	({                                                            \
		typeof(variable) __added = (value);                   \
		(typeof(variable))(__verbsim_this_cpu_add_(variable,  \
							   __added) + \
				   __added);                          \
	})
#define __verbsim_this_cpu_cmpxchg_(variable, expected, value) \
	__verbsim_this_cpu(variable, SET_IF, value, expected)
#define __verbsim_this_cpu_try_cmpxchg_(variable, expected, value)           \
	({                                                                   \
		typeof(variable) *__where = (void *)(expected),              \
				 __before = *__where;                        \
		(*__where = __verbsim_this_cpu_cmpxchg_(variable, __before,  \
							value)) == __before; \
	})

#define __verbsim_this_cpu_read_stable_ __verbsim_this_cpu_read_
#define __verbsim_raw_cpu_read_ __verbsim_this_cpu_read_
#define __verbsim_raw_cpu_write_ __verbsim_this_cpu_write_
#define __verbsim_raw_cpu_xchg_ __verbsim_this_cpu_xchg_
#define __verbsim_raw_cpu_add_ __verbsim_this_cpu_add_
#define __verbsim_raw_cpu_and_ __verbsim_this_cpu_and_
#define __verbsim_raw_cpu_or_ __verbsim_this_cpu_or_
#define __verbsim_raw_cpu_add_return_ __verbsim_this_cpu_add_return_
#define __verbsim_raw_cpu_cmpxchg_ __verbsim_this_cpu_cmpxchg_
#define __verbsim_raw_cpu_try_cmpxchg_ __verbsim_this_cpu_try_cmpxchg_
