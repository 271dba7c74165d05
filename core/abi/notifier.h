/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include "types.h"

struct notifier_block;

typedef int (*notifier_fn_t)(struct notifier_block *block, unsigned long event,
			     void *data);

struct notifier_block {
	notifier_fn_t notifier_call;
	struct notifier_block *next;
	int priority;
};

enum {
	NOTIFY_DONE = 0,
	NOTIFY_OK = 1,
	NOTIFY_STOP_MASK = 0x8000,
	NOTIFY_STOP = NOTIFY_STOP_MASK | NOTIFY_OK,
	NOTIFY_BAD = NOTIFY_STOP_MASK | 2,
};
