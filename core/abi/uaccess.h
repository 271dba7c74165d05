/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* The memory of the process on whose behalf the current task runs. */

#include "page.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { FOLL_WRITE = 1 << 0, FOLL_FORCE = 1 << 3, FOLL_LONGTERM = 1 << 8 };

/* These return the number of bytes that they could not reach. */
unsigned long copy_from_user(void *to, const void *from, unsigned long size);
unsigned long copy_to_user(void *to, const void *from, unsigned long size);
unsigned long clear_user(void *to, unsigned long size);

/* The number of pages pinned, which may be fewer than asked for, or -EFAULT. */
int pin_user_pages_fast(unsigned long start, int count, unsigned int flags,
			struct page **pages);
void unpin_user_page(struct page *page);
void unpin_user_pages(struct page **pages, unsigned long count);

/*
 * Not in Linux: mmap() and munmap() of zeroed memory for a simulated process,
 * so that a test can play the user. The result is a user address, which only
 * the calls above can follow, or 0. Pinned pages outlive the unmapping.
 */
unsigned long verbsim_user_map(size_t size, bool writable);
void verbsim_user_unmap(unsigned long address);

#ifdef __cplusplus
}
#endif
