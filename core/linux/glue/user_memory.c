// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Copies to and from a process, and its pinned pages. */
#include <linux/highmem.h>
#include <linux/mm.h>
#include <linux/uaccess.h>

#include "user.h"

unsigned long raw_copy_from_user(void *to, const void __user *from,
				 unsigned long size)
{
	return verbsim_read_user(to, (unsigned long)from, size);
}

unsigned long raw_copy_to_user(void __user *to, const void *from,
			       unsigned long size)
{
	return verbsim_write_user((unsigned long)to, from, size);
}

unsigned long __clear_user(void __user *to, unsigned long size)
{
	static const char zeroes[256];
	unsigned long left = 0;

	while (size && !left) {
		const unsigned long part = min(size, sizeof(zeroes));

		left = raw_copy_to_user(to, zeroes, part);
		to += part;
		size -= part - left;
	}
	return size;
}

/* A process may lock as much as it likes. */
CONSTANT(can_do_mlock, 1);

/*
 * A page of a process's is the simulated kernel's. That holds it for as long as
 * its `struct page` has references, as one in a socket's queue may after its
 * last pin has gone.
 */
static long pin_range(unsigned long start, unsigned long count,
		      unsigned int flags, struct page **pages)
{
	unsigned long *addresses = (unsigned long *)pages;
	const int pinned =
		verbsim_pin_pages(start, count, flags & FOLL_WRITE, addresses);

	for (int index = 0; index < pinned; index++) {
		const unsigned long address = addresses[index];

		pages[index] = virt_to_page((void *)address);
		set_bit(PG_user_page, flags_of(pages[index]));
		if (page_ref_inc_return(pages[index]) == 1)
			verbsim_hold_page(address);
	}
	return pinned;
}

int pin_user_pages_fast(unsigned long start, int count, unsigned int flags,
			struct page **pages)
{
	if (current->mm)
		might_lock_read(&current->mm->mmap_lock);
	return count < 0 ? -EINVAL : pin_range(start, count, flags, pages);
}

static __used long pin_slowly(unsigned long start, unsigned long count,
			      unsigned int flags, struct page **pages)
{
	mmap_assert_locked(current->mm);
	return pin_range(start, count, flags, pages);
}
ALIAS(pin_user_pages, pin_slowly);

void release_user_page(struct page *page)
{
	verbsim_release_page((unsigned long)page_address(page));
}

void unpin_user_page(struct page *page)
{
	const unsigned long address = (unsigned long)page_address(page);

	/* With no reference left, the unpinning is reported. */
	if (page_ref_count(page))
		put_page(page);
	verbsim_unpin_page(address);
}

void unpin_user_pages(struct page **pages, unsigned long count)
{
	for (unsigned long index = 0; index < count; index++)
		unpin_user_page(pages[index]);
}
ALIAS(unpin_user_pages_dirty_lock, unpin_user_pages);

void unpin_user_page_range_dirty_lock(struct page *page, unsigned long count,
				      bool make_dirty)
{
	for (unsigned long index = 0; index < count; index++)
		unpin_user_page(page + index);
}

void *verbsim_kmap(const struct page *page)
{
	return verbsim_map_page((unsigned long)page_address(page));
}

void verbsim_kunmap(const void *address)
{
	verbsim_unmap_page(address);
}
