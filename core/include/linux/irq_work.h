/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/rcupdate.h>

#include "../../abi/interrupt.h"

/* Without PREEMPT_RT, all three kinds run in a hard interrupt. */
#define IRQ_WORK_INIT(function) ((struct irq_work){ .func = (function) })
#define IRQ_WORK_INIT_LAZY IRQ_WORK_INIT
#define IRQ_WORK_INIT_HARD IRQ_WORK_INIT
#define DEFINE_IRQ_WORK(name, function) \
	struct irq_work name = IRQ_WORK_INIT(function)
