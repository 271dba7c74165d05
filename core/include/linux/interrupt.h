/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/atomic.h>
#include <linux/bitops.h>
#include <linux/cpumask.h>
#include <linux/hardirq.h>
#include <linux/hrtimer.h>
#include <linux/irqflags.h>
#include <linux/irqreturn.h>
#include <linux/kernel.h>
#include <linux/kref.h>
#include <linux/workqueue.h>

#include "../../abi/interrupt.h"

#define irq_set_affinity_hint(irq, mask) irq_update_affinity_hint(irq, mask)
#define irq_set_affinity_and_hint(irq, mask) irq_update_affinity_hint(irq, mask)

#define DECLARE_TASKLET(name, function)                      \
	struct tasklet_struct name = { .use_callback = true, \
				       .callback = function }
#define DECLARE_TASKLET_DISABLED(name, function)             \
	struct tasklet_struct name = { .count = { 1 },       \
				       .use_callback = true, \
				       .callback = function }
#define DECLARE_TASKLET_OLD(name, function) \
	struct tasklet_struct name = { .func = function }
#define DECLARE_TASKLET_DISABLED_OLD(name, function) \
	struct tasklet_struct name = { .count = { 1 }, .func = function }

#define from_tasklet(owner, tasklet, member) \
	container_of(tasklet, typeof(*owner), member)

/* Linux brings these in too, and modules rely on it. */
#include <linux/llist.h>
#include <linux/math64.h>
#include <linux/mutex.h>
#include <linux/percpu.h>
#include <linux/sched.h>
