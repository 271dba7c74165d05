/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/cleanup.h>
#include <linux/typecheck.h>
#include "../../abi/preempt.h"

/* Stores what @call returns in @flags, which must be an unsigned long. */
#define __save_flags_from(flags, call)           \
	do {                                     \
		typecheck(unsigned long, flags); \
		(flags) = call;                  \
	} while (0)

#define local_irq_save(flags) __save_flags_from(flags, _local_irq_save())
#define local_save_flags(flags) __save_flags_from(flags, _local_save_flags())
#define irqs_disabled_flags(flags) (!((flags)&0x200))
#define irqs_disabled() irqs_disabled_flags(_local_save_flags())

/* clang-format off */
DEFINE_LOCK_GUARD_0(irq, local_irq_disable(), local_irq_enable())
DEFINE_LOCK_GUARD_0(irqsave, local_irq_save(_T->flags), local_irq_restore(_T->flags), unsigned long flags)
/* clang-format on */
