/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* Masking preemption, bottom halves and interrupts, and asking about them. */

#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

void preempt_disable(void);
void preempt_enable(void);
void local_bh_disable(void);
void local_bh_enable(void);
void local_irq_disable(void);
void local_irq_enable(void);
unsigned long _local_irq_save(void);
void local_irq_restore(unsigned long flags);
unsigned long _local_save_flags(void);

/* Laid out as on x86: preemption from bit 0, softirq from 8, hardirq from 16. */
int preempt_count(void);

/* The first two warn if the task can migrate, as with DEBUG_PREEMPT. */
int smp_processor_id(void);
void __this_cpu_preempt_check(const char *function);
int raw_smp_processor_id(void);
void migrate_disable(void);
void migrate_enable(void);

#ifdef __cplusplus
}
#endif
