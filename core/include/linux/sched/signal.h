/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/sched.h>
#include <linux/sched/task.h>
#include <linux/signal.h>
