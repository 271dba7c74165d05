// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The simulated kernel's exports, under the names that other versions of Linux have for them. */
#include <linux/sched.h>

#include "glue.h"

FORWARD(strscpy, sized_strscpy);
