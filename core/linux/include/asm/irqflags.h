/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include_next <asm/irqflags.h>
#include <verbsim/kernel.h>

unsigned long verbsim_save_flags(void) __simulated(_local_save_flags);
unsigned long verbsim_irq_save(void) __simulated(_local_irq_save);
void verbsim_irq_restore(unsigned long flags) __simulated(local_irq_restore);
void verbsim_irq_disable(void) __simulated(local_irq_disable);
void verbsim_irq_enable(void) __simulated(local_irq_enable);

#define arch_local_save_flags verbsim_save_flags
#define arch_local_irq_save verbsim_irq_save
#define arch_local_irq_restore verbsim_irq_restore
#define arch_local_irq_disable verbsim_irq_disable
#define arch_local_irq_enable verbsim_irq_enable
#define arch_irqs_disabled() arch_irqs_disabled_flags(verbsim_save_flags())
