/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* Not in Linux: for tests that run under --faults. */

#include <linux/types.h>

/* Whether something has been made to fail in this run. It is no switch point. */
bool verbsim_fault_struck(void);
