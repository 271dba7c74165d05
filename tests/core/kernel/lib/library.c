// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The plain library gives the answers that Linux gives.
// expect: run => clean
#include <linux/bitfield.h>
#include <linux/bitmap.h>
#include <linux/llist.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/percpu.h>
#include <linux/slab.h>
#include <linux/sort.h>
#include <linux/unaligned.h>

#define PRINTS(expected, ...)                                        \
	do {                                                         \
		char text[80];                                       \
		snprintf(text, sizeof(text), __VA_ARGS__);           \
		WARN(strcmp(text, expected), "got %s, not %s", text, \
		     expected);                                      \
	} while (0)

struct item {
	int value;
	struct list_head link;
	struct llist_node node;
};

static DEFINE_PER_CPU(int, hits) = 7;
static DEFINE_MUTEX(mutex);
static DEFINE_SPINLOCK(lock);

static void check_text(void)
{
	const u8 bytes[16] = { 0xfe, 0x80, [12] = 192, 0, 2, 1 };
	unsigned long bits = 0x1d;
	char small[4];
	u8 byte;

	PRINTS("-5|  7|7  |-007|0xff|ab", "%d|%3u|%-3d|%04d|%#x|%.2s", -5, 7, 7,
	       -7, 255, "abc");
	PRINTS("192.0.2.1 fe80::c000:201", "%pI4 %pI6c", bytes + 12, bytes);
	PRINTS("fe:80:00:00:00:00 fe-80", "%pM %2phD", bytes, bytes);
	PRINTS("0,2-4 1d", "%*pbl %*pb", 8, &bits, 8, &bits);
	WARN_ON(scnprintf(small, sizeof(small), "%lld", LLONG_MIN) != 3);
	WARN_ON(strscpy(small, "four") != -E2BIG || strcmp(small, "fou"));
	WARN_ON(kstrtou8("0x1f\n", 0, &byte) || byte != 31);
	WARN_ON(kstrtou8("256", 10, &byte) != -ERANGE);
	WARN_ON(kstrtou8("1x", 10, &byte) != -EINVAL);
	WARN_ON(get_unaligned_be32(bytes + 12) != 0xc0000201);
}

static int compare(const void *left, const void *right)
{
	return *(const int *)left - *(const int *)right;
}

static void check_numbers(void)
{
	int values[] = { 5, 1, 6, 3, 0, 4, 2 }, five = values[0];
	atomic_t count = ATOMIC_INIT(1);
	DECLARE_BITMAP(map, 130) = {};
	u8 byte;

	sort(values, ARRAY_SIZE(values), sizeof(int), compare, NULL);
	for (int i = 0; i < ARRAY_SIZE(values); i++)
		WARN_ON(values[i] != i);
	WARN_ON(ilog2(five) != 2 || roundup_pow_of_two(five) != 8);
	WARN_ON(roundup(five, 3) != 6 || DIV_ROUND_CLOSEST(-five, 2) != -3);
	WARN_ON(clamp(five, 1, 3) != 3 || abs(-five) != 5);
	WARN_ON(FIELD_GET(GENMASK(7, 4), 0xab) != 0xa);
	WARN_ON(!check_shl_overflow(five, 6, &byte) || type_min(s8) != -128);
	WARN_ON(atomic_add_unless(&count, 1, 1) ||
		atomic_dec_if_positive(&count));
	WARN_ON(atomic_inc_not_zero(&count) || atomic_cmpxchg(&count, 0, 4));
	WARN_ON(data_race(count.counter) != 4);
	bitmap_set(map, 60, 10);
	WARN_ON(find_next_zero_bit(map, 130, 60) != 70);
	WARN_ON(!test_and_clear_bit(64, map) || bitmap_weight(map, 130) != 9);
}

static void check_lists(void)
{
	struct item items[4], *item, *ahead;
	LLIST_HEAD(stack);
	LIST_HEAD(front);
	LIST_HEAD(list);
	int digits = 0;

	for (int i = 0; i < 4; i++) {
		items[i].value = i + 1;
		list_add_tail(&items[i].link, &list);
	}
	list_cut_position(&front, &list, &items[1].link);
	list_splice_tail_init(&front, &list);
	list_swap(&items[3].link, &items[0].link);
	list_for_each_entry_safe(item, ahead, &list, link) {
		list_del(&item->link);
		llist_add(&item->node, &stack);
	}
	llist_for_each_entry(item, llist_del_all(&stack), node)
		digits = digits * 10 + item->value;
	WARN_ON(digits != 2413 || !list_empty(&list));
}

static void check_scopes(void)
{
	long __percpu *counts = alloc_percpu(long);
	void *memory __free(kfree) = kmalloc(8, GFP_KERNEL);
	long total = 0;
	int cpu;

	scoped_guard(mutex, &mutex) {
		guard(spinlock_irqsave)(&lock);
		WARN_ON(!irqs_disabled() || !mutex_is_locked(&mutex));
		this_cpu_inc(hits);
		this_cpu_add(*counts, 2);
	}
	WARN_ON(irqs_disabled() || mutex_is_locked(&mutex));
	for_each_possible_cpu(cpu)
		total += per_cpu(hits, cpu) - 7 + *per_cpu_ptr(counts, cpu);
	WARN_ON(total != 3);
	free_percpu(counts);
}

static int __init library_init(void)
{
	check_text();
	check_numbers();
	check_lists();
	check_scopes();
	return 0;
}
module_init(library_init);

MODULE_DESCRIPTION("Checks the kernel's plain library");
MODULE_LICENSE("Dual BSD/GPL");
