/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* The interrupts of devices. */

#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

struct cpumask;
struct device;

typedef enum irqreturn {
	IRQ_NONE,
	IRQ_HANDLED,
	IRQ_WAKE_THREAD,
} irqreturn_t;

typedef irqreturn_t (*irq_handler_t)(int irq, void *cookie);

enum {
	IRQF_SHARED = 0x80,
	IRQF_NOBALANCING = 0x800,
	IRQF_ONESHOT = 0x2000,
	IRQF_NO_SUSPEND = 0x4000,
	IRQF_NO_THREAD = 0x10000,
	IRQF_NO_AUTOEN = 0x80000,
};

int request_irq(unsigned int irq, irq_handler_t handler, unsigned long flags,
		const char *name, void *cookie);
int request_threaded_irq(unsigned int irq, irq_handler_t handler,
			 irq_handler_t thread, unsigned long flags,
			 const char *name, void *cookie);
const void *free_irq(unsigned int irq, void *cookie);
int devm_request_irq(struct device *dev, unsigned int irq,
		     irq_handler_t handler, unsigned long flags,
		     const char *name, void *cookie);
int devm_request_threaded_irq(struct device *dev, unsigned int irq,
			      irq_handler_t handler, irq_handler_t thread,
			      unsigned long flags, const char *name,
			      void *cookie);
void devm_free_irq(struct device *dev, unsigned int irq, void *cookie);

/* These wait for handlers that have started, not for one that is still to come. */
void synchronize_irq(unsigned int irq);
bool synchronize_hardirq(unsigned int irq);
void disable_irq(unsigned int irq);
void disable_irq_nosync(unsigned int irq);
void enable_irq(unsigned int irq);

/* An interrupt lands on any CPU whatever its affinity, as irqbalance may have it. */
int irq_set_affinity(unsigned int irq, const struct cpumask *mask);
int irq_update_affinity_hint(unsigned int irq, const struct cpumask *mask);

#ifdef __cplusplus
}
#endif
