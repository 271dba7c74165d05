/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/bug.h>
#include <linux/mutex.h>
#include <linux/netdevice.h>
#include <linux/rcupdate.h>
#include <linux/refcount.h>
#include <linux/wait.h>

#include "../../abi/rtnetlink.h"

#define ASSERT_RTNL()                                                       \
	WARN_ONCE(!rtnl_is_locked(), "RTNL: assertion failed at %s (%d)\n", \
		  __FILE__, __LINE__)

#define rtnl_dereference(p) rcu_dereference_protected(p, lockdep_rtnl_is_held())
#define rcu_dereference_rtnl(p) rcu_dereference_check(p, lockdep_rtnl_is_held())
#define rcu_replace_pointer_rtnl(p, value) \
	rcu_replace_pointer(p, value, lockdep_rtnl_is_held())

DEFINE_LOCK_GUARD_0(rtnl, rtnl_lock(), rtnl_unlock())
