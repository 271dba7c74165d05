/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/atomic.h>
#include <linux/smp.h>

/* A static variable is only the pattern from which each CPU's copy is made. */
#define DEFINE_PER_CPU(type, name) __section("verbsim_percpu") typeof(type) name
#define DECLARE_PER_CPU(type, name) extern typeof(type) name

extern char __start_verbsim_percpu[] __attribute__((visibility("hidden")));
extern char __stop_verbsim_percpu[] __attribute__((visibility("hidden")));

void *verbsim_per_cpu_ptr(const void *pointer, int cpu, const char *statics,
			  const char *statics_end);
void *__alloc_percpu_gfp(size_t size, size_t align, gfp_t flags);
void free_percpu(void *pointer);

#define __alloc_percpu(size, align) __alloc_percpu_gfp(size, align, GFP_KERNEL)
#define alloc_percpu_gfp(type, flags)                                        \
	((typeof(type) *)__alloc_percpu_gfp(sizeof(type), __alignof__(type), \
					    flags))
#define alloc_percpu(type) alloc_percpu_gfp(type, GFP_KERNEL)

/* The byte makes the section exist in a module that has no static variable. */
#define per_cpu_ptr(pointer, cpu)                                                     \
	({                                                                            \
		__asm__(".pushsection verbsim_percpu, \"aw\"; .byte 0; .popsection"); \
		(typeof(*(pointer)) *)verbsim_per_cpu_ptr(                            \
			pointer, cpu, __start_verbsim_percpu,                         \
			__stop_verbsim_percpu);                                       \
	})
#define per_cpu(variable, cpu) (*per_cpu_ptr(&(variable), cpu))
#define this_cpu_ptr(pointer) per_cpu_ptr(pointer, smp_processor_id())
#define raw_cpu_ptr(pointer) per_cpu_ptr(pointer, raw_smp_processor_id())
#define get_cpu_ptr(pointer) per_cpu_ptr(pointer, get_cpu())
#define put_cpu_ptr(pointer) put_cpu()
#define get_cpu_var(variable) per_cpu(variable, get_cpu())
#define put_cpu_var(variable) put_cpu()

/* One instruction in Linux: the task cannot lose its CPU half-way. */
#define __on_this_cpu(operation)                    \
	({                                          \
		preempt_disable();                  \
		__auto_type __result = (operation); \
		preempt_enable();                   \
		__result;                           \
	})
#define this_cpu_read(variable) \
	__on_this_cpu(READ_ONCE(*this_cpu_ptr(&(variable))))
#define this_cpu_write(variable, value)                            \
	do {                                                       \
		typeof(variable) __written = (value);              \
		preempt_disable();                                 \
		WRITE_ONCE(*this_cpu_ptr(&(variable)), __written); \
		preempt_enable();                                  \
	} while (0)
#define this_cpu_add_return(variable, amount)                                  \
	({                                                                     \
		__auto_type __amount = (amount) + 0;                           \
		__on_this_cpu(__atomic_add_fetch(this_cpu_ptr(&(variable)),    \
						 __amount, __ATOMIC_RELAXED)); \
	})
#define this_cpu_inc_return(variable) this_cpu_add_return(variable, 1)
#define this_cpu_dec_return(variable) this_cpu_add_return(variable, -1)
#define this_cpu_add(variable, amount) \
	((void)this_cpu_add_return(variable, amount))
#define this_cpu_sub(variable, amount) \
	this_cpu_add(variable, -(typeof(variable))(amount))
#define this_cpu_inc(variable) this_cpu_add(variable, 1)
#define this_cpu_dec(variable) this_cpu_add(variable, -1)

/* These are for a task that cannot migrate. */
#define __checked_cpu_op(op, ...)                            \
	({                                                   \
		__this_cpu_preempt_check("__this_cpu_" #op); \
		this_cpu_##op(__VA_ARGS__);                  \
	})
#define __this_cpu_read(variable) __checked_cpu_op(read, variable)
#define __this_cpu_write(variable, value) \
	__checked_cpu_op(write, variable, value)
#define __this_cpu_add(variable, amount) __checked_cpu_op(add, variable, amount)
#define __this_cpu_sub(variable, amount) __checked_cpu_op(sub, variable, amount)
#define __this_cpu_inc(variable) __checked_cpu_op(inc, variable)
#define __this_cpu_dec(variable) __checked_cpu_op(dec, variable)
