// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// It has no init function, so it is tested only if another module uses it.
#include <linux/module.h>

int library_double(int value);

// expect: run => incomplete
int library_double(int value)
{
	return 2 * value;
}
EXPORT_SYMBOL(library_double);

MODULE_LICENSE("Dual BSD/GPL");
