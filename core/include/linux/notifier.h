/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/errno.h>
#include <linux/mutex.h>
#include <linux/rwsem.h>
#include <linux/srcu.h>
#include "../../abi/notifier.h"

static __always_inline int notifier_from_errno(int error)
{
	return error ? NOTIFY_STOP_MASK | (NOTIFY_OK - error) : NOTIFY_OK;
}

static __always_inline int notifier_to_errno(int verdict)
{
	int value = verdict & ~NOTIFY_STOP_MASK;

	return value > NOTIFY_OK ? NOTIFY_OK - value : 0;
}
