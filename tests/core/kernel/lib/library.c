// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The plain library gives the answers that Linux gives.
// expect: run => clean
#include <linux/bitfield.h>
#include <linux/bitmap.h>
#include <linux/delay.h>
#include <linux/in.h>
#include <linux/in6.h>
#include <linux/ioport.h>
#include <linux/kref.h>
#include <linux/llist.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/percpu.h>
#include <linux/ratelimit.h>
#include <linux/slab.h>
#include <linux/sort.h>
#include <linux/unaligned.h>
#include <linux/vmalloc.h>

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

static void check_addresses(void)
{
	const u8 mapped[16] = { [10] = 0xff, 0xff, 192, 0, 2, 1 };
	const u8 compatible[16] = { [12] = 192, 0, 2, 1 };
	const u8 isatap[16] = {
		0xfe, 0x80, [8] = 2, 0, 0x5e, 0xfe, 192, 0, 2, 1
	};
	const u8 two_gaps[16] = { [1] = 1, [7] = 2, [13] = 3, [15] = 4 };
	const u8 short_gap[16] = { 0, 1, 0, 0, 0, 3, 0, 4, 0, 5, 0, 6, 0, 7 };
	const u8 any[16] = {};
	struct sockaddr_in four = { AF_INET,
				    htons(4791),
				    { htonl(0xc0000201) } };
	struct sockaddr_in6 six = { .sin6_family = AF_INET6,
				    .sin6_port = htons(80),
				    .sin6_flowinfo = htonl(0xf0000009),
				    .sin6_addr.s6_addr = { 0xfe,
							   0x80, [15] = 1 },
				    .sin6_scope_id = 3 };

	PRINTS("::ffff:192.0.2.1 ::c000:201", "%pI6c %pI6c", mapped,
	       compatible);
	PRINTS("fe80::200:5efe:192.0.2.1", "%pI6c", isatap);
	PRINTS("1::2:0:0:3:4 1:0:3:4:5:6:7:0 ::", "%pI6c %pI6c %pI6c", two_gaps,
	       short_gap, any);
	PRINTS("192.0.2.1 192.0.2.1:4791", "%pIS %pISpc", &four, &four);
	PRINTS("192.000.002.001 1.2.0.192", "%piS %pISl", &four, &four);
	PRINTS("fe80:0000:0000:0000:0000:0000:0000:0001", "%pIS", &six);
	PRINTS("fe800000000000000000000000000001", "%piSc", &six);
	PRINTS("fe80::1 [fe80::1]:80/9%3", "%pISc %pIScsfp", &six, &six);
	four.sin_family = AF_UNSPEC;
	PRINTS("(einval) (null) (efault)", "%pIS %pI4 %pM", &four, NULL,
	       ERR_PTR(-EIO));
}

static void check_pointers(void)
{
	const u8 bytes[16] = { 0, 1, 2,	 3,  4,	 5,  6,	 7,
			       8, 9, 10, 11, 12, 13, 14, 15 };
	struct resource bar = { .start = 0x8000,
				.end = 0x8fff,
				.flags = IORESOURCE_MEM | IORESOURCE_MEM_64 |
					 IORESOURCE_PREFETCH };
	struct resource port = { .start = 0x80,
				 .end = 0x80,
				 .flags = IORESOURCE_IO };
	phys_addr_t physical = 0xabc000;
	char first[20], second[20];

	PRINTS("00010203-0405-0607-0809-0a0b0c0d0e0f", "%pU", bytes);
	PRINTS("03020100-0504-0706-0809-0A0B0C0D0E0F", "%pUL", bytes);
	PRINTS("05:04:03:02:01:00 000102030405", "%pMR %pm", bytes, bytes);
	PRINTS("00:01 0001 00 01 00", "%2phC %2phN %2ph %ph", bytes, bytes,
	       bytes, bytes);
	PRINTS("0x0000000000abc000", "%pa", &physical);
	PRINTS("[mem 0x00008000-0x00008fff 64bit pref]", "%pR", &bar);
	PRINTS("[mem 0x00008000-0x00008fff flags 0x102200]", "%pr", &bar);
	PRINTS("[io  0x0080]", "%pR", &port);
	PRINTS("-EAGAIN -ENOTSUPP -EPROBE_DEFER", "%pe %pe %pe",
	       ERR_PTR(-EAGAIN), ERR_PTR(-ENOTSUPP), ERR_PTR(-EPROBE_DEFER));
	PRINTS("-ENOIOCTLCMD -ETOOSMALL -520 -4000", "%pe %pe %pe %pe",
	       ERR_PTR(-515), ERR_PTR(-525), ERR_PTR(-520), ERR_PTR(-4000));
	PRINTS("0000000000000000 fffffffffffffffb", "%p %p", NULL,
	       ERR_PTR(-EIO));

	/* Any other pointer shows as 32 bits of a hash. */
	sprintf(first, "%p", bytes);
	sprintf(second, "%p", &mutex);
	WARN_ON(strlen(first) != 16 || strspn(first, "0") < 8 ||
		!strcmp(first, second));
	PRINTS(first, "%pe", bytes);
}

static void dumps(const char *expected, int needed, size_t length, int group,
		  size_t room, bool ascii)
{
	char line[80];
	int result = hex_dump_to_buffer("ab\n\xff"
					"efghijklmnopqr",
					length, 16, group, line, room, ascii);

	WARN(result != needed || strcmp(line, expected),
	     "got %s and %d, not %s and %d", line, result, expected, needed);
}

static void check_hex_dumps(void)
{
	dumps("61 62 0a ff", 11, 4, 1, 80, false);
	dumps("6261 ff0a", 9, 4, 2, 80, false);
	dumps("61 62 0a", 8, 3, 2, 80, false);
	dumps("61 6", 11, 4, 1, 5, false);
	dumps("", 0, 0, 1, 80, true);
	dumps("68676665ff0a6261 706f6e6d6c6b6a69  ab..efghijklmnop", 51, 18, 8,
	      80, true);
	dumps("ff0a6261                             ab..", 41, 4, 4, 80, true);
}

static void check_rate_limits(void)
{
	static DEFINE_RATELIMIT_STATE(twice, HZ, 2);
	static DEFINE_RATELIMIT_STATE(always, 0, 0);
	static DEFINE_RATELIMIT_STATE(never, HZ, 0);
	int allowed = 0;

	for (int round = 0; round < 2; round++) {
		WARN_ON(!__ratelimit(&twice));
		WARN_ON(!__ratelimit(&twice));
		WARN_ON(__ratelimit(&twice));
		WARN_ON(!__ratelimit(&always) || __ratelimit(&never));
		msleep(1100);
	}
	for (int i = 0; i < 12; i++)
		allowed += printk_ratelimit();
	WARN_ON(allowed != 10);
}

/* The compiler would work out a call on literals by itself. */
static void check_strings(void)
{
	char *word = kstrdup("Verbs", GFP_KERNEL);
	char *text = kmalloc(12, GFP_KERNEL);
	size_t length = strlen(word);

	memset(text, 'x', 12);
	WARN_ON(strncpy(text, word, length - 2) != text ||
		memcmp(text, "Verx", 4));
	strncpy(text, word, length + 2);
	WARN_ON(memcmp(text, "Verbs\0\0x", 8));
	WARN_ON(strcpy(text, word + 1) != text || strcat(text, word) != text);
	WARN_ON(memmove(text + 1, text, length) != text + 1 ||
		strcmp(text, "eerbsVrbs"));
	WARN_ON(strrchr(text, 'b') != text + 7 || strrchr(text, 'z'));
	WARN_ON(memchr(text, 'b', length) != text + 3 ||
		memchr(text, 'V', length));
	WARN_ON(strspn(text, "re") != 3 || strcspn(text, "Vs") != 4 ||
		strcspn(text, "yz") != 9);
	WARN_ON(strcasecmp(word, "vERBS") ||
		strcasecmp(word, "verbz") != 's' - 'z');
	WARN_ON(strncasecmp(word, "VERY", 3) ||
		strncasecmp(word, "VERY", 4) != 'b' - 'y');
	kfree(text);
	kfree(word);
}

static void release_under_mutex(struct kref *object)
{
	mutex_unlock(&mutex);
}

static void release_under_lock(struct kref *object)
{
	spin_unlock(&lock);
}

static void check_reference_counts(void)
{
	refcount_t count = REFCOUNT_INIT(1);
	struct kref object = KREF_INIT(2);
	unsigned long flags;

	refcount_add(3, &count);
	WARN_ON(!refcount_add_not_zero(2, &count) ||
		refcount_dec_if_one(&count));
	WARN_ON(refcount_sub_and_test(4, &count) ||
		!refcount_sub_and_test(2, &count));
	WARN_ON(refcount_add_not_zero(2, &count) || refcount_read(&count));
	refcount_set(&count, 1);
	WARN_ON(!refcount_dec_if_one(&count) || refcount_read(&count));

	/* Only the last reference comes back with the lock. */
	refcount_set(&count, 4);
	WARN_ON(refcount_dec_and_mutex_lock(&count, &mutex) ||
		mutex_is_locked(&mutex));
	WARN_ON(refcount_dec_and_lock(&count, &lock) || spin_is_locked(&lock));
	WARN_ON(refcount_dec_and_lock_irqsave(&count, &lock, &flags) ||
		irqs_disabled());
	WARN_ON(!refcount_dec_and_lock_irqsave(&count, &lock, &flags) ||
		!irqs_disabled());
	spin_unlock_irqrestore(&lock, flags);
	WARN_ON(irqs_disabled() || refcount_read(&count));

	WARN_ON(kref_put_mutex(&object, release_under_mutex, &mutex));
	WARN_ON(kref_put_mutex(&object, release_under_mutex, &mutex) != 1);
	refcount_set(&object.refcount, 2);
	WARN_ON(kref_put_lock(&object, release_under_lock, &lock));
	WARN_ON(kref_put_lock(&object, release_under_lock, &lock) != 1);
	WARN_ON(mutex_is_locked(&mutex) || spin_is_locked(&lock));
}

static void construct(void *object)
{
	*(int *)object = 42;
}

static void check_allocators(void)
{
	struct kmem_cache *cache =
		kmem_cache_create("built", 24, 128, 0, construct);
	int *object = kmem_cache_alloc(cache, GFP_KERNEL);
	char *bytes = krealloc(NULL, 4, GFP_KERNEL | __GFP_ZERO);

	WARN_ON(*object != 42 || (unsigned long)object % 128);
	kmem_cache_free(cache, object);
	kfree(kmem_cache_alloc(cache, GFP_KERNEL));
	kmem_cache_destroy(cache);
	kmem_cache_destroy(NULL);

	memcpy(bytes, "abcd", 4);
	bytes = krealloc(bytes, 100, GFP_KERNEL | __GFP_ZERO);
	WARN_ON(memcmp(bytes, "abcd", 4) || memchr_inv(bytes + 4, 0, 96));
	WARN_ON(krealloc(bytes, 1 << 30, GFP_KERNEL | __GFP_NOWARN) ||
		ksize(bytes) < 100);
	bytes = krealloc(bytes, 0, GFP_KERNEL);
	WARN_ON(bytes != ZERO_SIZE_PTR || ksize(bytes) || ksize(NULL));
	WARN_ON(kmalloc_array(SIZE_MAX / 2 + 2, 2, GFP_KERNEL));
	kfree_sensitive(kmalloc_array(3, 8, GFP_KERNEL));
	kfree_sensitive(NULL);

	bytes = vzalloc(PAGE_SIZE + 1);
	WARN_ON((unsigned long)bytes % PAGE_SIZE ||
		memchr_inv(bytes, 0, 2 * PAGE_SIZE));
	vfree(bytes);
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
	check_addresses();
	check_pointers();
	check_hex_dumps();
	check_rate_limits();
	check_strings();
	check_reference_counts();
	check_allocators();
	check_numbers();
	check_lists();
	check_scopes();
	return 0;
}
module_init(library_init);

MODULE_DESCRIPTION("Checks the kernel's plain library");
MODULE_LICENSE("Dual BSD/GPL");
