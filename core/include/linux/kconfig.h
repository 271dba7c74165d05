/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/*
 * Every module gets this first. The configuration is that of an x86-64 debug
 * kernel with lockdep.
 */

#ifndef __KERNEL__
#define __KERNEL__ 1
#endif

#define CONFIG_64BIT 1
#define CONFIG_X86 1
#define CONFIG_X86_64 1
#define CONFIG_MMU 1
#define CONFIG_SMP 1
#define CONFIG_NR_CPUS 64
#define CONFIG_HZ 250
#define CONFIG_PAGE_SHIFT 12
#define CONFIG_PHYS_ADDR_T_64BIT 1
#define CONFIG_ARCH_DMA_ADDR_T_64BIT 1
#define CONFIG_HAVE_EFFICIENT_UNALIGNED_ACCESS 1
#define CONFIG_MODULES 1
#define CONFIG_MODULE_UNLOAD 1
#define CONFIG_PRINTK 1
#define CONFIG_BUG 1
#define CONFIG_PREEMPT_COUNT 1
#define CONFIG_LOCKDEP 1
#define CONFIG_PROVE_LOCKING 1
#define CONFIG_PROVE_RCU 1
#define CONFIG_DEBUG_LOCK_ALLOC 1
#define CONFIG_DEBUG_SPINLOCK 1
#define CONFIG_DEBUG_MUTEXES 1
#define CONFIG_DEBUG_RWSEMS 1
#define CONFIG_DEBUG_ATOMIC_SLEEP 1
#define CONFIG_TRACE_IRQFLAGS 1
#define CONFIG_PCI 1
#define CONFIG_PCI_MSI 1
#define CONFIG_AUXILIARY_BUS 1
#define CONFIG_NET 1
#define CONFIG_INET 1
#define CONFIG_IPV6 1
#define CONFIG_INFINIBAND 1
#define CONFIG_INFINIBAND_USER_ACCESS 1
#define CONFIG_INFINIBAND_USER_MEM 1
#define CONFIG_INFINIBAND_ADDR_TRANS 1
#define CONFIG_INFINIBAND_VIRT_DMA 1

/* An option defined as 1 pastes into a comma, which shifts the 1 into place. */
#define __kconfig_comma_1 ,
#define __kconfig_second(first, second, ...) second
#define __kconfig_pick(...) __kconfig_second(__VA_ARGS__)
#define __kconfig_test(value) __kconfig_pick(__kconfig_comma_##value 1, 0, 0)
#define __is_defined(option) __kconfig_test(option)

#define IS_BUILTIN(option) __is_defined(option)
#define IS_MODULE(option) __is_defined(option##_MODULE)
#define IS_ENABLED(option) \
	(__is_defined(option) || __is_defined(option##_MODULE))
#define IS_REACHABLE(option) \
	(__is_defined(option) || __is_defined(option##_MODULE))

#include <linux/compiler_types.h>
