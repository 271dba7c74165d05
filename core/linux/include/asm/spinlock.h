/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <asm/processor.h>

/* @lock is the start of a raw_spinlock_t. */
int arch_spin_is_locked(arch_spinlock_t *lock);
int arch_spin_is_contended(arch_spinlock_t *lock);
#define arch_spin_is_contended arch_spin_is_contended
