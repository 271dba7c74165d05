/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* Mappings of kernel and device memory into a process. */

#include "locks.h"
#include "page.h"

#ifdef __cplusplus
extern "C" {
#endif

struct vm_area_struct;

enum {
	VM_READ = 0x1,
	VM_WRITE = 0x2,
	VM_EXEC = 0x4,
	VM_SHARED = 0x8,
	VM_MAYREAD = 0x10,
	VM_MAYWRITE = 0x20,
	VM_MAYEXEC = 0x40,
	VM_MAYSHARE = 0x80,
	VM_PFNMAP = 0x400,
	VM_IO = 0x4000,
	VM_DONTCOPY = 0x20000,
	VM_DONTEXPAND = 0x40000,
	VM_DONTDUMP = 0x4000000,
	VM_MIXEDMAP = 0x10000000,
};

typedef struct {
	unsigned long pgprot;
} pgprot_t;

struct mm_struct {
	struct rw_semaphore mmap_lock;
};

struct vm_operations_struct {
	void (*open)(struct vm_area_struct *area);
	void (*close)(struct vm_area_struct *area);
};

struct vm_area_struct {
	unsigned long vm_start;
	unsigned long vm_end;
	unsigned long vm_flags;
	unsigned long vm_pgoff;
	pgprot_t vm_page_prot;
	const struct vm_operations_struct *vm_ops;
	void *vm_private_data;
	struct mm_struct *vm_mm;
};

/* Zeroed memory that remap_vmalloc_range() accepts. */
void *vmalloc_user(unsigned long size);

/* Each gives the area its memory, and is for a file's mmap function. */
int remap_vmalloc_range(struct vm_area_struct *area, void *memory,
			unsigned long page_offset);
int remap_pfn_range(struct vm_area_struct *area, unsigned long address,
		    unsigned long pfn, unsigned long size, pgprot_t protection);
int vm_insert_page(struct vm_area_struct *area, unsigned long address,
		   struct page *page);
/* Takes away what remap_pfn_range() gave. */
void zap_vma_ptes(struct vm_area_struct *area, unsigned long address,
		  unsigned long size);

#ifdef __cplusplus
}
#endif
