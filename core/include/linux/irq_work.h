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

/* Linux brings these in too, and modules rely on it. */
#include <linux/hrtimer.h>
#include <linux/kref.h>
#include <linux/llist.h>
#include <linux/mutex.h>
#include <linux/ratelimit.h>
#include <linux/rwsem.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/srcu.h>
#include <linux/uaccess.h>
#include <linux/workqueue.h>
