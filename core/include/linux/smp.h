/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/cpumask.h>
#include <linux/preempt.h>

#define get_cpu() (preempt_disable(), smp_processor_id())
#define put_cpu() preempt_enable()
