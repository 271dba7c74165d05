/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include_next <linux/interrupt.h>
#include <verbsim/kernel.h>

/* Linux's inline forms keep a tasklet's state in the tasklet. */
void verbsim_tasklet_schedule(struct tasklet_struct *tasklet)
	__simulated(tasklet_schedule);
void verbsim_tasklet_hi_schedule(struct tasklet_struct *tasklet)
	__simulated(tasklet_hi_schedule);
void verbsim_tasklet_disable(struct tasklet_struct *tasklet)
	__simulated(tasklet_disable);
void verbsim_tasklet_disable_in_atomic(struct tasklet_struct *tasklet)
	__simulated(tasklet_disable_in_atomic);
void verbsim_tasklet_enable(struct tasklet_struct *tasklet)
	__simulated(tasklet_enable);

#define tasklet_schedule verbsim_tasklet_schedule
#define tasklet_hi_schedule verbsim_tasklet_hi_schedule
#define tasklet_disable verbsim_tasklet_disable
#define tasklet_disable_in_atomic verbsim_tasklet_disable_in_atomic
#define tasklet_enable verbsim_tasklet_enable
