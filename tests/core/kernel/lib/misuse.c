// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// expect: run => clean
// expect: run --param bug=1 => refcount
// expect: run --param bug=2 => refcount
// expect: run --param bug=3 => refcount
// expect: run --param bug=4 => warning
// expect: run --param bug=5 => crash
// expect: run --param bug=6 => out-of-bounds
// expect: run --param bug=7 => out-of-bounds
// expect: run --param bug=8 => out-of-bounds
// expect: run --param bug=9 => out-of-bounds
// expect: run --param bug=10 => out-of-bounds
// expect: run --param bug=11 => refcount
// expect: run --param bug=12 => refcount
#include <linux/module.h>
#include <linux/refcount.h>
#include <linux/slab.h>

static int bug;
module_param(bug, int, 0);

static void fill_to_the_brim(char *text)
{
	char *word = kstrdup("12345678", GFP_KERNEL);

	strncpy(text, word, bug == 8 ? 9 : 8);
	strcpy(text, word + (bug == 9 ? 0 : 1));
	text[4] = 0;
	strcat(text, word + (bug == 10 ? 4 : 5));
	kfree(word);
}

static void count_to_the_limits(void)
{
	refcount_t high = REFCOUNT_INIT(2), low = REFCOUNT_INIT(2);

	refcount_add(bug == 11 ? INT_MAX - 1 : INT_MAX - 2, &high);
	WARN_ON(refcount_read(&high) !=
		(bug == 11 ? REFCOUNT_SATURATED : INT_MAX));
	WARN_ON(refcount_sub_and_test(bug == 12 ? 3 : 2, &low) != (bug != 12));
}

static int __init misuse_init(void)
{
	char *text = kmalloc(8, GFP_KERNEL);
	refcount_t count = REFCOUNT_INIT(1);

	if (bug == 1)
		refcount_dec(&count);
	WARN_ON(refcount_dec_and_test(&count) != (bug != 1));
	if (bug == 2)
		refcount_inc(&count);
	if (bug == 3)
		WARN_ON(refcount_dec_and_test(&count));
	WARN_ON(refcount_read(&count) !=
		(in_range(bug, 1, 3) ? REFCOUNT_SATURATED : 0));
	WARN_ON_ONCE(bug == 4);
	BUG_ON(bug == 5);
	memset(text, 0, bug == 6 ? 9 : 8);
	sprintf(text, "%d", bug == 7 ? 12345678 : 1234567);
	fill_to_the_brim(text);
	count_to_the_limits();
	kfree(text);
	return 0;
}
module_init(misuse_init);

MODULE_DESCRIPTION("Misuses reference counts and strings");
MODULE_LICENSE("Dual BSD/GPL");
