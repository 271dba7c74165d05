// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Writes the lines that log_test.cpp looks for. The warning makes the report carry the log.
#include <linux/delay.h>
#include <linux/module.h>
#include <linux/ratelimit.h>

static void say(const char *pattern, ...)
{
	va_list arguments;

	va_start(arguments, pattern);
	vprintk(pattern, arguments);
	va_end(arguments);
}

static void flood(void)
{
	static DEFINE_RATELIMIT_STATE(once, HZ, 1);

	for (int i = 0; i < 3; i++)
		if (__ratelimit(&once))
			say(KERN_INFO "turn %d\n", i);
}

static int __init log_init(void)
{
	print_hex_dump(KERN_INFO, "rows ", DUMP_PREFIX_OFFSET, 16, 8,
		       "abcdefghijklmnopqr", 18, false);
	print_hex_dump(KERN_INFO, "bare ", DUMP_PREFIX_NONE, 32, 2, "abcd", 4,
		       false);
	flood();
	msleep(1100);
	flood();
	dump_stack();
	WARN_ON(1);
	return 0;
}
module_init(log_init);

MODULE_DESCRIPTION("Hex dumps and rate limits in the kernel log");
MODULE_LICENSE("Dual BSD/GPL");
