/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include_next <generated/autoconf.h>

/* x86 and the debug options force these on. They patch code, or need hardware. */
#undef CONFIG_ARCH_HAS_COPY_MC
#undef CONFIG_ARCH_HAS_UACCESS_FLUSHCACHE
#undef CONFIG_CALL_PADDING
#undef CONFIG_CONTEXT_TRACKING
#undef CONFIG_CONTEXT_TRACKING_IDLE
#undef CONFIG_EVENT_TRACING
#undef CONFIG_GENERIC_BUG
#undef CONFIG_HAVE_ARCH_PREL32_RELOCATIONS
#undef CONFIG_HAVE_STATIC_CALL
#undef CONFIG_HAVE_STATIC_CALL_INLINE
#undef CONFIG_HOTPLUG_CPU
#undef CONFIG_JUMP_LABEL
#undef CONFIG_KALLSYMS
#undef CONFIG_KALLSYMS_ALL
#undef CONFIG_OBJTOOL
#undef CONFIG_PERF_EVENTS
#undef CONFIG_PER_VMA_LOCK
#undef CONFIG_PREEMPT_DYNAMIC
#undef CONFIG_TRACEPOINTS
#undef CONFIG_TRACING
#undef CONFIG_USE_X86_SEG_SUPPORT

/* It reads past the ends of strings. */
#undef CONFIG_DCACHE_WORD_ACCESS

/* Locks are the simulated kernel's, and rank as on the reference kernel. */
#undef CONFIG_MUTEX_SPIN_ON_OWNER
#undef CONFIG_PROVE_RAW_LOCK_NESTING
#undef CONFIG_QUEUED_SPINLOCKS
#undef CONFIG_RWSEM_SPIN_ON_OWNER

/* The scheduler may preempt any task that is not atomic, whatever the model. */
#undef CONFIG_DEBUG_PREEMPT
#define CONFIG_DEBUG_PREEMPT 1

/* The glue can then put the direct map and the page descriptors anywhere. */
#undef CONFIG_DYNAMIC_MEMORY_LAYOUT
#define CONFIG_DYNAMIC_MEMORY_LAYOUT 1

#define CONFIG_GENERIC_CSUM 1

/* dma_mapping_error() and every sync then reach the glue. */
#define CONFIG_DMA_API_DEBUG 1
