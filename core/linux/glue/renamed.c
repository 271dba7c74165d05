// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The simulated kernel's exports, under the names that other versions of Linux have for them. */
#include <linux/sched.h>

#include "glue.h"

FORWARD(strscpy, sized_strscpy);
FORWARD(kvfree_atomic, kvfree);

/* The compiler calls it where newer versions use its built-in function. */
int __popcountdi2(unsigned long word)
{
	return __sw_hweight64(word);
}
