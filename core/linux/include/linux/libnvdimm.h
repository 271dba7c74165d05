/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include_next <linux/libnvdimm.h>

#include <linux/highmem.h>

/*
 * A real process's page has no pointer, and only memcpy() can follow its address.
 * rxe's atomics load and store, so they need a copy of the page. They are in the
 * one file of the core that includes this header.
 */
void *verbsim_kmap(const struct page *page);
void verbsim_kunmap(const void *address);

#undef kunmap_local
#define kmap_local_page(page) verbsim_kmap(page)
#define kunmap_local(address) verbsim_kunmap(address)
