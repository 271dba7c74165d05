// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Two threads each append their letter to a word three times, beside a third
// that shares nothing with them. The WARN fires for the one word asked for.
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/string.h>

#include "../../core/actors.h"

static char *target = "";
module_param(target, charp, 0444);

static bool bystanders = true;
module_param(bystanders, bool, 0444);

static DEFINE_MUTEX(word_lock);
static DEFINE_MUTEX(other_lock);
static char word[8];
static int length;

static void append_three(char letter)
{
	for (int i = 0; i < 3; i++) {
		mutex_lock(&word_lock);
		word[length++] = letter;
		mutex_unlock(&word_lock);
	}
}

static void write_a(void)
{
	append_three('a');
}

static void write_b(void)
{
	append_three('b');
}

static void bystander(void)
{
	mutex_lock(&other_lock);
	mutex_unlock(&other_lock);
}

static int __init interleavings_init(void)
{
	start_actor(write_a);
	start_actor(write_b);
	if (bystanders)
		start_actor(bystander);
	join_actors(2 + bystanders);
	pr_info("the word is %s\n", word);
	WARN_ON(!strcmp(word, target));
	return 0;
}
module_init(interleavings_init);

// expect: explore --strategy random --param target=ababab => warning
// expect: explore --strategy pct --param target=abbaab => warning
// expect: explore --strategy pos --param target=ababab => warning
// expect: explore --strategy surw --param target=ababab => warning
// expect: explore --strategy stall --param target=aabbba => warning
// expect: explore --schedules 1000 => clean

MODULE_LICENSE("Dual BSD/GPL");
