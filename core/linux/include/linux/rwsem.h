/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include_next <linux/rwsem.h>

int verbsim_rwsem_is_locked(const struct rw_semaphore *sem);
int verbsim_rwsem_is_contended(const struct rw_semaphore *sem);
#define rwsem_is_locked verbsim_rwsem_is_locked
#define rwsem_is_contended verbsim_rwsem_is_contended
