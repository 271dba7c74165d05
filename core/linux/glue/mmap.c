// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A process's mappings of files. The simulated kernel has what is behind each area. */
#include <linux/file.h>
#include <linux/mm.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>

#include "user.h"

SIMULATED(int, remap_vmalloc_range, struct verbsim_mapping *, void *,
	  unsigned long);
SIMULATED(int, remap_pfn_range, struct verbsim_mapping *, unsigned long,
	  unsigned long, unsigned long, pgprot_t);
SIMULATED(void, zap_vma_ptes, struct verbsim_mapping *, unsigned long,
	  unsigned long);

struct area {
	struct vm_area_struct vma;
	struct verbsim_mapping *mapping;
};

static struct verbsim_mapping *mapping_of(struct vm_area_struct *vma)
{
	return container_of(vma, struct area, vma)->mapping;
}

/* Later versions of Linux hide the field behind a lock for each area, which nothing here needs. */
static void add_flags(struct vm_area_struct *vma, unsigned long flags)
{
	*(unsigned long *)&vma->vm_flags |= flags;
}

static void free_area(struct vm_area_struct *vma)
{
	fput(vma->vm_file);
	mmdrop(vma->vm_mm);
	kfree(vma);
}

int map_file(struct file *file, struct verbsim_area *request)
{
	struct vm_area_struct *vma;
	struct area *area;
	int error;

	if (!file->f_op->mmap)
		return -ENODEV;
	if (!(file->f_mode & FMODE_READ) ||
	    (request->flags & VM_SHARED && request->flags & VM_WRITE &&
	     !(file->f_mode & FMODE_WRITE)))
		return -EACCES;
	area = verbsim_allocate(sizeof(*area));
	area->mapping = request->mapping;
	vma = &area->vma;
	vma->vm_mm = current->mm;
	mmgrab(vma->vm_mm);
	vma->vm_file = get_file(file);
	vma->vm_start = request->start;
	vma->vm_end = request->end;
	vma->vm_pgoff = request->page_offset;
	add_flags(vma, request->flags);

	mmap_write_lock(vma->vm_mm);
	error = file->f_op->mmap(file, vma);
	mmap_write_unlock(vma->vm_mm);
	request->flags = vma->vm_flags;
	request->core_data = vma;
	if (error)
		free_area(vma);
	return error;
}

void unmap_area(void *core_data)
{
	struct vm_area_struct *vma = core_data;
	struct system_call call;

	begin_call(&call, NULL);
	mmap_write_lock(vma->vm_mm);
	if (vma->vm_ops && vma->vm_ops->close)
		vma->vm_ops->close(vma);
	mmap_write_unlock(vma->vm_mm);
	free_area(vma);
	end_call(&call);
}

int remap_vmalloc_range(struct vm_area_struct *vma, void *memory,
			unsigned long page_offset)
{
	add_flags(vma, VM_MIXEDMAP | VM_DONTEXPAND | VM_DONTDUMP);
	return sim_remap_vmalloc_range(mapping_of(vma), memory, page_offset);
}

int remap_pfn_range(struct vm_area_struct *vma, unsigned long address,
		    unsigned long pfn, unsigned long size, pgprot_t protection)
{
	add_flags(vma, VM_IO | VM_PFNMAP | VM_DONTEXPAND | VM_DONTDUMP);
	return sim_remap_pfn_range(mapping_of(vma), address, pfn, size,
				   protection);
}

int vm_insert_page(struct vm_area_struct *vma, unsigned long address,
		   struct page *page)
{
	add_flags(vma, VM_MIXEDMAP);
	return sim_remap_pfn_range(mapping_of(vma), address, page_to_pfn(page),
				   PAGE_SIZE, vma->vm_page_prot);
}

static __used void zap_range(struct vm_area_struct *vma, unsigned long address,
			     unsigned long size)
{
	sim_zap_vma_ptes(mapping_of(vma), address, size);
}
ALIAS(zap_vma_ptes, zap_range);
ALIAS(zap_special_vma_range, zap_range);

/* The host maps the pages, with its own caching. */
static __used pgprot_t same_protection(pgprot_t protection)
{
	return protection;
}
ALIAS(pgprot_writecombine, same_protection);
CONSTANT(cachemode2protval, 0);
