/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* The mutex that serialises changes to network configuration. */

#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

void rtnl_lock(void);
int rtnl_lock_killable(void);
int rtnl_trylock(void);
void rtnl_unlock(void);
int rtnl_is_locked(void);
bool lockdep_rtnl_is_held(void);

#ifdef __cplusplus
}
#endif
