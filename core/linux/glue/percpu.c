// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Per-CPU data. An allocation is one block with a copy for each CPU, and the
 * distance between copies rides in the top bits of its address, so that
 * following that address is a crash, as in Linux.
 */
#include <linux/percpu.h>
#include <linux/slab.h>

#include "glue.h"
#include "image.h"

enum { STRIDE_SHIFT = 48, STRIDE_UNIT = 8, MOST_IMAGES = 256 };

static struct {
	const char *start;
	size_t size;
	char *copies;
} statics[MOST_IMAGES];
static unsigned int static_count;

/* Modules load one at a time. */
void verbsim_add_percpu(const char *start, const char *end)
{
	size_t size = ALIGN(end - start, SMP_CACHE_BYTES);
	char *copies;

	if (!size)
		return;
	BUG_ON(static_count == MOST_IMAGES);
	copies = verbsim_allocate(size * nr_cpu_ids);
	for (unsigned int cpu = 0; cpu < nr_cpu_ids; cpu++) {
		memcpy(copies + cpu * size, start, end - start);
		verbsim_note_static_copy(start, copies + cpu * size,
					 end - start);
	}
	statics[static_count] = (typeof(*statics)){ start, size, copies };
	__atomic_fetch_add(&static_count, 1, __ATOMIC_RELEASE);
}

static char *untagged(const volatile void *address)
{
	return (char *)((unsigned long)address & (BIT(STRIDE_SHIFT) - 1));
}

void *verbsim_cpu_copy(const volatile void *address, unsigned int cpu)
{
	size_t stride = ((unsigned long)address >> STRIDE_SHIFT) * STRIDE_UNIT;

	BUG_ON(cpu >= nr_cpu_ids);
	if (stride)
		return untagged(address) + cpu * stride;
	for (unsigned int image = 0; image < static_count; image++) {
		size_t offset = (const char *)address - statics[image].start;

		if (offset < statics[image].size)
			return statics[image].copies +
			       cpu * statics[image].size + offset;
	}
	/* Linux computes such a pointer without a fault, and faults if it is followed. */
	return NULL;
}

void *verbsim_this_cpu_copy(const volatile void *address, bool must_be_pinned)
{
	return verbsim_cpu_copy(address, must_be_pinned ?
						 smp_processor_id() :
						 raw_smp_processor_id());
}

#define OPERATE(type, place)                                               \
	({                                                                 \
		type *word = place,                                        \
		     old = __atomic_load_n(word, __ATOMIC_RELAXED);        \
                                                                           \
		while (operation != VERBSIM_READ &&                        \
		       (operation != VERBSIM_SET_IF ||                     \
			old == (type)expected) &&                          \
		       !__atomic_compare_exchange_n(                       \
			       word, &old, updated(operation, old, value), \
			       true, __ATOMIC_RELAXED, __ATOMIC_RELAXED))  \
			;                                                  \
		old;                                                       \
	})

static unsigned long updated(int operation, unsigned long old,
			     unsigned long value)
{
	return operation == VERBSIM_ADD ? old + value :
	       operation == VERBSIM_AND ? old & value :
	       operation == VERBSIM_OR	? old | value :
					  value;
}

unsigned long verbsim_this_cpu(const volatile void *address, int size,
			       int operation, unsigned long value,
			       unsigned long expected)
{
	void *copy = verbsim_this_cpu_copy(address, false);

	verbsim_this_cpu_access(copy, size, operation != VERBSIM_READ);
	/* The task may have moved meanwhile. */
	copy = verbsim_this_cpu_copy(address, false);
	return size == 1 ? OPERATE(u8, copy) :
	       size == 2 ? OPERATE(u16, copy) :
	       size == 4 ? OPERATE(u32, copy) :
			   OPERATE(u64, copy);
}

static __used void *allocate_percpu(size_t size, size_t align, gfp_t flags)
{
	size_t stride = ALIGN(size, max_t(size_t, align, STRIDE_UNIT));
	char *copies = size && size <= PCPU_MIN_UNIT_SIZE ?
			       kcalloc(nr_cpu_ids, stride, flags) :
			       NULL;

	return copies ? copies + (stride / STRIDE_UNIT << STRIDE_SHIFT) : NULL;
}
ALIAS(__alloc_percpu_gfp, allocate_percpu);

static __used void *allocate_percpu_sleeping(size_t size, size_t align)
{
	return allocate_percpu(size, align, GFP_KERNEL);
}
ALIAS(__alloc_percpu, allocate_percpu_sleeping);

void *pcpu_alloc_noprof(size_t size, size_t align, bool reserved, gfp_t flags)
{
	return allocate_percpu(size, align, flags);
}

void free_percpu(void *address)
{
	kfree(untagged(address));
}
