/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include_next <linux/irqflags.h>

/* The simulated kernel keeps a task's context. @change is 1 or -1. */
void verbsim_softirq_context_add(int change);

#undef lockdep_softirq_enter
#undef lockdep_softirq_exit
#undef lockdep_hardirqs_enabled
#define lockdep_softirq_enter() verbsim_softirq_context_add(1)
#define lockdep_softirq_exit() verbsim_softirq_context_add(-1)
#define lockdep_hardirqs_enabled() (!arch_irqs_disabled())
