/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/compiler_types.h>

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#define barrier() __asm__ __volatile__("" : : : "memory")
#define barrier_data(pointer) \
	__asm__ __volatile__("" : : "r"(pointer) : "memory")
#define unreachable() __builtin_unreachable()
#define OPTIMIZER_HIDE_VAR(variable) __asm__("" : "+r"(variable))

/* Only a constant zero makes a null pointer, which takes the other arm's type. */
#define __is_constexpr(value)                                              \
	_Generic(1 ? (void *)(0L * (long)(value)) : (char *)1, char * : 1, \
		 default : 0)
#define is_signed_type(type) ((type)-1 < (type)1)
#define is_unsigned_type(type) (!is_signed_type(type))
#define statically_true(condition) \
	(__builtin_constant_p(condition) && (condition))
#define __must_be_array(array) \
	(0 * (int)sizeof(char[__same_type(array, &(array)[0]) ? -1 : 1]))

/* Each volatile access in a module is a switch point. */
#define READ_ONCE(variable) \
	(*(const volatile __unqual_scalar_typeof(variable) *)&(variable))
#define WRITE_ONCE(variable, value)                                  \
	do {                                                         \
		*(volatile typeof(variable) *)&(variable) = (value); \
	} while (0)

/* What destroy_work_on_stack() and its kin say: the kernel must be done with it. */
void __verbsim_end_variable(const void *start, unsigned long bytes);
#define __destroy_on_stack(object) \
	__verbsim_end_variable(object, sizeof(*(object)))

void verbsim_data_race_begin(void);
void verbsim_data_race_end(void);

static __always_inline void __data_race_leave(const int *scope)
{
	verbsim_data_race_end();
}

/* The clean-up runs after the value is taken, and the value may be void. */
#define data_race(expression)                                            \
	({                                                               \
		const int __race_scope __cleanup(__data_race_leave) = 0; \
		verbsim_data_race_begin();                               \
		(expression);                                            \
	})
