/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* Polling with a budget in softirq context. */

#include "interrupt.h"

#ifdef __cplusplus
extern "C" {
#endif

struct irq_poll;

typedef int irq_poll_fn(struct irq_poll *iop, int budget);

struct irq_poll {
	struct tasklet_struct tasklet;
	unsigned long state;
	int weight;
	irq_poll_fn *poll;
};

enum { IRQ_POLL_F_SCHED, IRQ_POLL_F_DISABLE };

void irq_poll_init(struct irq_poll *iop, int weight, irq_poll_fn *poll);
void irq_poll_sched(struct irq_poll *iop);
void irq_poll_complete(struct irq_poll *iop);
void irq_poll_disable(struct irq_poll *iop);
void irq_poll_enable(struct irq_poll *iop);

#ifdef __cplusplus
}
#endif
