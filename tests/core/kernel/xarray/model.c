// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// expect: run => clean
// expect: run --param seed=2 --param allocating=1 => clean
// expect: run --param steps=0 --param bulk=20000 => clean
#include <linux/idr.h>
#include <linux/module.h>
#include <linux/xarray.h>

static unsigned int seed = 1, steps = 10000, bulk;
module_param(seed, uint, 0444);
module_param(steps, uint, 0444);
module_param(bulk, uint, 0444);
static bool allocating;
module_param(allocating, bool, 0444);

#define SLOTS 80

/* The obvious model: a slot is free, reserved (used with no entry) or full. */
static struct slot {
	bool used, marked;
	void *entry;
} model[SLOTS];

static struct xarray xa;

static unsigned int below(unsigned int bound)
{
	seed = seed * 1664525 + 1013904223;
	return (seed >> 16) % bound;
}

static void fill(struct slot *slot, void *entry)
{
	slot->used = true;
	slot->entry = entry;
}

static void allocate(u32 least, u32 most, void *entry)
{
	u32 expected = least, id;
	int err = xa_alloc(&xa, &id, entry, XA_LIMIT(least, most), GFP_KERNEL);

	while (expected <= most && model[expected].used)
		expected++;
	if (expected > most) {
		WARN_ON(err != -EBUSY);
		return;
	}
	WARN_ON(err || id != expected);
	fill(&model[expected], entry);
}

static void search(unsigned long index, bool marked)
{
	unsigned long expected = index;
	void *entry = xa_find(&xa, &index, ULONG_MAX,
			      marked ? XA_MARK_1 : XA_PRESENT);

	while (expected < SLOTS &&
	       (!model[expected].entry || (marked && !model[expected].marked)))
		expected++;
	if (expected == SLOTS)
		WARN_ON(entry);
	else
		WARN_ON(index != expected || entry != model[expected].entry);
}

static void step(void)
{
	unsigned long index = below(SLOTS);
	struct slot *slot = &model[index];
	void *entry = below(8) ? xa_mk_value(below(1000)) : NULL;

	switch (below(8)) {
	case 0:
		WARN_ON(xa_store(&xa, index, entry, GFP_KERNEL) != slot->entry);
		if (entry || allocating)
			fill(slot, entry);
		else
			*slot = (struct slot){};
		break;
	case 1:
		WARN_ON(xa_erase(&xa, index) != slot->entry);
		*slot = (struct slot){};
		break;
	case 2:
		WARN_ON(xa_insert_irq(&xa, index, entry, GFP_ATOMIC) !=
			(slot->used ? -EBUSY : 0));
		if (!slot->used)
			fill(slot, entry);
		break;
	case 3:
		WARN_ON(xa_reserve(&xa, index, GFP_KERNEL));
		slot->used = true;
		break;
	case 4:
		xa_release(&xa, index);
		if (!slot->entry)
			*slot = (struct slot){};
		break;
	case 5:
		slot->marked = entry && slot->used;
		(entry ? xa_set_mark : xa_clear_mark)(&xa, index, XA_MARK_1);
		break;
	case 6:
		if (allocating)
			allocate(index, index + below(SLOTS - index), entry);
		break;
	default:
		search(index, below(2));
	}
	WARN_ON(xa_load(&xa, index) != slot->entry);
	WARN_ON(xa_get_mark(&xa, index, XA_MARK_1) != slot->marked);
}

static void cyclic_ids_and_cursors(void)
{
	static DEFINE_XARRAY_ALLOC1(ids);
	XA_STATE(xas, &ids, 0);
	unsigned long seen = 0;
	u32 id, next = 0;
	void *entry;

	for (u32 i = 1; i <= 3; i++)
		WARN_ON(xa_alloc_cyclic(&ids, &id, xa_mk_value(i),
					XA_LIMIT(0, 3), &next, GFP_KERNEL) ||
			id != i);
	xa_erase(&ids, 2);
	WARN_ON(xa_alloc_cyclic(&ids, &id, xa_mk_value(2), XA_LIMIT(0, 3),
				&next, GFP_KERNEL) != 1 ||
		id != 2);
	rcu_read_lock();
	WARN_ON(!xa_is_zero(xas_find(&xas, ULONG_MAX)) || xas.xa_index);
	xas_for_each(&xas, entry, ULONG_MAX)
		WARN_ON(xa_to_value(entry) != ++seen || xas.xa_index != seen);
	rcu_read_unlock();
	WARN_ON(seen != 3);
	xa_destroy(&ids);
}

static void id_allocators(void)
{
	static DEFINE_IDA(ida);
	static DEFINE_IDR(idr);

	for (int i = 0; i < bulk + 2; i++)
		WARN_ON(ida_alloc(&ida, GFP_KERNEL) != i);
	WARN_ON(ida_alloc_max(&ida, 1, GFP_KERNEL) != -ENOSPC);
	ida_free(&ida, 1);
	WARN_ON(ida_alloc(&ida, GFP_KERNEL) != 1);
	ida_destroy(&ida);

	WARN_ON(idr_alloc(&idr, NULL, 5, 6, GFP_KERNEL) != 5);
	WARN_ON(idr_alloc(&idr, &xa, 5, 6, GFP_KERNEL) != -ENOSPC);
	WARN_ON(idr_replace(&idr, &xa, 5) || idr_find(&idr, 5) != &xa);
	WARN_ON(PTR_ERR(idr_replace(&idr, &xa, 6)) != -ENOENT);
	WARN_ON(idr_remove(&idr, 5) != &xa || !idr_is_empty(&idr));
}

static void under_the_callers_lock(void)
{
	static DEFINE_XARRAY_ALLOC1(ids);
	void *one = xa_mk_value(1), *two = xa_mk_value(2);
	XA_STATE(cursor, &ids, 2);
	u32 id, next = 2;

	xa_lock(&ids);
	WARN_ON(__xa_alloc(&ids, &id, one, XA_LIMIT(0, 1), GFP_ATOMIC) ||
		id != 1);
	WARN_ON(__xa_alloc(&ids, &id, one, XA_LIMIT(0, 1), GFP_ATOMIC) !=
		-EBUSY);
	WARN_ON(__xa_cmpxchg(&ids, 1, two, NULL, GFP_ATOMIC) != one);
	WARN_ON(__xa_cmpxchg(&ids, 1, one, NULL, GFP_ATOMIC) != one);
	WARN_ON(__xa_alloc_cyclic(&ids, &id, one, XA_LIMIT(1, 2), &next,
				  GFP_ATOMIC) ||
		id != 2);
	WARN_ON(__xa_alloc_cyclic(&ids, &id, one, XA_LIMIT(1, 2), &next,
				  GFP_ATOMIC) != 1 ||
		id != 1);

	__xa_set_mark(&ids, 3, XA_MARK_1);
	WARN_ON(xa_marked(&ids, XA_MARK_1));
	__xa_set_mark(&ids, 2, XA_MARK_1);
	__xa_set_mark(&ids, 2, XA_MARK_2);
	__xa_clear_mark(&ids, 2, XA_MARK_2);
	WARN_ON(xas_load(&cursor) != one || xas_store(&cursor, two) != one);
	WARN_ON(!xa_marked(&ids, XA_MARK_1) || xa_marked(&ids, XA_MARK_2));
	WARN_ON(xas_store(&cursor, NULL) != two || xa_marked(&ids, XA_MARK_1));
	WARN_ON(__xa_alloc(&ids, &id, one, xa_limit_32b, GFP_ATOMIC) ||
		id != 2);
	xa_unlock(&ids);
	xa_destroy(&ids);
}

static int __init test_init(void)
{
	xa_init_flags(&xa, allocating ? XA_FLAGS_ALLOC : 0);
	while (steps--)
		step();
	xa_destroy(&xa);
	WARN_ON(!xa_empty(&xa));
	cyclic_ids_and_cursors();
	id_allocators();
	under_the_callers_lock();
	return 0;
}
module_init(test_init);

static void __exit test_exit(void)
{
}
module_exit(test_exit);

MODULE_DESCRIPTION(
	"The xarray against an obvious model, and the ID allocators");
MODULE_LICENSE("Dual BSD/GPL");
