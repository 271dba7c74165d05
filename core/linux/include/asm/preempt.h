/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include_next <asm/preempt.h>

int verbsim_preempt_count(void);
/* Gives the new count. */
int verbsim_preempt_count_add(int change);
void verbsim_preempt_count_set(int count);

#define preempt_count verbsim_preempt_count
#define preempt_count_set verbsim_preempt_count_set
#define __preempt_count_add(count) ((void)verbsim_preempt_count_add(count))
#define __preempt_count_sub(count) \
	((void)verbsim_preempt_count_add(-(int)(count)))
#define __preempt_count_add_return(count) verbsim_preempt_count_add(count)
#define __preempt_count_sub_return(count) \
	verbsim_preempt_count_add(-(int)(count))
#define __preempt_count_dec_and_test() (__preempt_count_sub(1), false)
#define should_resched(offset) false
