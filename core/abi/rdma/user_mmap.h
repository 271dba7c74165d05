/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* The offsets at which a process maps a driver's memory, and the mappings of them. */

#include "../mm.h"
#include "ucontext.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Gives the entry the lowest free run of page offsets that starts in the range, and one reference. */
int rdma_user_mmap_entry_insert_range(struct ib_ucontext *context,
				      struct rdma_user_mmap_entry *entry,
				      size_t length, u32 min_pgoff,
				      u32 max_pgoff);
int rdma_user_mmap_entry_insert(struct ib_ucontext *context,
				struct rdma_user_mmap_entry *entry,
				size_t length);
int rdma_user_mmap_entry_insert_exact(struct ib_ucontext *context,
				      struct rdma_user_mmap_entry *entry,
				      size_t length, u32 pgoff);
/* Hides the entry and drops that reference. The last put calls the driver's mmap_free. */
void rdma_user_mmap_entry_remove(struct rdma_user_mmap_entry *entry);

/* Each returns a reference, or NULL. The first wants a shared area of the entry's size. */
struct rdma_user_mmap_entry *
rdma_user_mmap_entry_get(struct ib_ucontext *context,
			 struct vm_area_struct *area);
struct rdma_user_mmap_entry *
rdma_user_mmap_entry_get_pgoff(struct ib_ucontext *context,
			       unsigned long pgoff);
void rdma_user_mmap_entry_put(struct rdma_user_mmap_entry *entry);

/* Maps device memory so that the core can take it away again. The area holds @entry, which may be NULL. */
int rdma_user_mmap_io(struct ib_ucontext *context, struct vm_area_struct *area,
		      unsigned long pfn, unsigned long size,
		      pgprot_t protection, struct rdma_user_mmap_entry *entry);
/* Takes away all such mappings of a device. */
void rdma_user_mmap_disassociate(struct ib_device *device);

/* The file's context; -EIO once the device has gone, and -EINVAL before there is one. */
struct ib_ucontext *ib_uverbs_get_ucontext_file(struct ib_uverbs_file *file);

#ifdef __cplusplus
}
#endif
