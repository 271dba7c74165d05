/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include_next <linux/rcupdate.h>
#include <verbsim/kernel.h>

/* One call each, in place of the five in Linux's inline forms. The two kinds can be mixed. */
void verbsim_rcu_read_lock(void) __simulated(rcu_read_lock);
void verbsim_rcu_read_unlock(void) __simulated(rcu_read_unlock);
#define rcu_read_lock() verbsim_rcu_read_lock()
#define rcu_read_unlock() verbsim_rcu_read_unlock()
