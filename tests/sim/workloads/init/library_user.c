// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/module.h>

int library_double(int value);

// expect: run library.c => clean
static int __init test_init(void)
{
	WARN_ON(library_double(2) != 4);
	return 0;
}
module_init(test_init);

MODULE_LICENSE("Dual BSD/GPL");
