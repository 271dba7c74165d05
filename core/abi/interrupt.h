/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* Tasklets and irq_work. */

#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

struct tasklet_struct {
	void *unused[2];
	/* How many times it is disabled. */
	atomic_t count;
	bool use_callback;
	union {
		void (*func)(unsigned long data);
		void (*callback)(struct tasklet_struct *tasklet);
	};
	unsigned long data;
};

void tasklet_setup(struct tasklet_struct *tasklet,
		   void (*callback)(struct tasklet_struct *tasklet));
void tasklet_init(struct tasklet_struct *tasklet,
		  void (*func)(unsigned long data), unsigned long data);
void tasklet_schedule(struct tasklet_struct *tasklet);
void tasklet_hi_schedule(struct tasklet_struct *tasklet);
void tasklet_disable(struct tasklet_struct *tasklet);
void tasklet_disable_nosync(struct tasklet_struct *tasklet);
void tasklet_disable_in_atomic(struct tasklet_struct *tasklet);
void tasklet_enable(struct tasklet_struct *tasklet);
void tasklet_unlock_wait(struct tasklet_struct *tasklet);
void tasklet_kill(struct tasklet_struct *tasklet);

struct irq_work {
	void *unused[2];
	void (*func)(struct irq_work *work);
};

void init_irq_work(struct irq_work *work, void (*func)(struct irq_work *work));
bool irq_work_queue(struct irq_work *work);
bool irq_work_queue_on(struct irq_work *work, int cpu);
bool irq_work_is_pending(struct irq_work *work);
bool irq_work_is_busy(struct irq_work *work);
void irq_work_sync(struct irq_work *work);

#ifdef __cplusplus
}
#endif
