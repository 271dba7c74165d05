// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// sscanf, list_sort, bsearch and the ring macros.
// expect: run => clean
// expect: run --param bug=1 => out-of-bounds
#include <linux/bsearch.h>
#include <linux/circ_buf.h>
#include <linux/list_sort.h>
#include <linux/module.h>
#include <linux/slab.h>

static bool bug;
module_param(bug, bool, 0);

static void check_sscanf(void)
{
	char *word = kmalloc(4, GFP_KERNEL), letter;
	unsigned long big;
	int one, two, used;
	u8 small[2] = { 0, 9 };

	WARN_ON(sscanf(" -12:0x1f rest", "%d:%i%n", &one, &two, &used) != 2);
	WARN_ON(one != -12 || two != 31 || used != 9);
	WARN_ON(sscanf("1ff 123456789abc", "%hhx %lx", small, &big) != 2);
	WARN_ON(small[0] != 0xff || small[1] != 9 || big != 0x123456789abc);
	WARN_ON(sscanf("12345", "%2d%o", &one, &two) != 2);
	WARN_ON(one != 12 || two != 0345);
	WARN_ON(sscanf("skip abcd", "%*s %3s%c", word, &letter) != 2);
	WARN_ON(strcmp(word, "abc") || letter != 'd');
	WARN_ON(sscanf("ab,7%", "%3[^,],%d%%", word, &one) != 2);
	WARN_ON(strcmp(word, "ab") || one != 7);
	WARN_ON(sscanf("+1", "%d", &one) || sscanf("-1", "%u", &one));
	WARN_ON(sscanf("", "%d", &one) || sscanf("ab", "%[ab]", word));
	WARN_ON(sscanf("1-2", "%d:%d", &one, &two) != 1);
	if (bug)
		sscanf("four", "%s", word);
	kfree(word);
}

static struct item {
	struct list_head link;
	int key;
} items[37];

static int by_key(void *unused, const struct list_head *left,
		  const struct list_head *right)
{
	return ((struct item *)left)->key > ((struct item *)right)->key;
}

static int difference(const void *left, const void *right)
{
	return *(const int *)left - *(const int *)right;
}

static int __init start(void)
{
	static const int odd[] = { 1, 3, 5, 7, 9 };
	struct item *item, *last = NULL;
	LIST_HEAD(list);

	check_sscanf();
	for (int i = 0; i < ARRAY_SIZE(items); i++) {
		items[i].key = get_random_u32_below(8);
		list_add_tail(&items[i].link, &list);
	}
	list_sort(NULL, &list, by_key);
	WARN_ON(list_count_nodes(&list) != ARRAY_SIZE(items));
	list_for_each_entry(item, &list, link) {
		WARN_ON(last && (last->key > item->key ||
				 (last->key == item->key && last > item)));
		last = item;
	}
	for (int key = 0; key <= 10; key++)
		WARN_ON(bsearch(&key, odd, 5, sizeof(int), difference) !=
			(key % 2 ? &odd[key / 2] : NULL));
	WARN_ON(CIRC_CNT(1, 6, 8) != 3 || CIRC_CNT_TO_END(1, 6, 8) != 2);
	WARN_ON(CIRC_SPACE(6, 2, 8) != 3 || CIRC_SPACE_TO_END(6, 2, 8) != 2);
	return 0;
}

static void __exit stop(void)
{
}

module_init(start);
module_exit(stop);
MODULE_LICENSE("Dual BSD/GPL");
