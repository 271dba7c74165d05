// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <algorithm>
#include <cstddef>
#include <limits>

#include "core/abi/rdma/device.h"
#include "core/base/export.hpp"
#include "core/check/lockdep.hpp"
#include "core/check/memory.hpp"
#include "core/check/report.hpp"
#include "core/kernel/errno.hpp"
#include "core/kernel/lock.hpp"
#include "core/kernel/memory/page.hpp"
#include "core/kernel/slab.hpp"
#include "core/rdma/user_file.hpp"

namespace verbsim::rdma {
namespace {

constexpr unsigned long last_page_offset = std::numeric_limits<u32>::max();

void erase_offsets(xarray& offsets, unsigned long first, unsigned long count) {
    for (unsigned long offset = first; offset < first + count; ++offset) {
        __xa_erase(&offsets, offset);
    }
}

void free_mmap_entry(kref* references) {
    static_assert(offsetof(rdma_user_mmap_entry, ref) == 0);
    auto* entry = reinterpret_cast<rdma_user_mmap_entry*>(references);
    ib_ucontext& context = *entry->ucontext;
    spin_lock(&context.mmap_xa.xa_lock);
    erase_offsets(context.mmap_xa, entry->start_pgoff, entry->npages);
    spin_unlock(&context.mmap_xa.xa_lock);
    if (context.device->ops.mmap_free != nullptr) {
        context.device->ops.mmap_free(entry);
    }
}

void put_mmap_entry(rdma_user_mmap_entry* entry, Call call) {
    if (check::use(entry, call) && check::use(entry->ucontext, call)) {
        kref_put(&entry->ref, free_mmap_entry);
    }
}

bool claim_offsets(xarray& offsets, rdma_user_mmap_entry& entry, unsigned long first, unsigned long most) {
    for (;;) {
        if (first > most || first + entry.npages > last_page_offset) {
            return false;
        }
        unsigned long taken = first;
        const auto* other = static_cast<const rdma_user_mmap_entry*>(
            xa_find(&offsets, &taken, first + std::max<std::size_t>(entry.npages, 1) - 1, XA_PRESENT));
        if (other == nullptr) {
            break;
        }
        first = other->start_pgoff + other->npages;
    }
    for (unsigned long done = 0; done < entry.npages; ++done) {
        if (__xa_insert(&offsets, first + done, &entry, GFP_KERNEL) != 0) {
            erase_offsets(offsets, first, done);
            return false;
        }
    }
    entry.start_pgoff = first;
    return true;
}

int insert_mmap_entry(ib_ucontext* context, rdma_user_mmap_entry* entry, size_t length, unsigned long least,
                      unsigned long most, Call call) {
    if (entry == nullptr || !check::use(entry, call) || !check::use(context, call)) {
        return -EINVAL;
    }
    kref_init(&entry->ref);
    entry->ucontext = context;
    entry->npages = static_cast<u32>((length + kernel::page_size - 1) / kernel::page_size);
    kernel::lock_sleeping(&context->ufile->umap_lock, {}, kernel::Sleep::uninterruptible, call);
    spin_lock(&context->mmap_xa.xa_lock);
    const bool claimed = claim_offsets(context->mmap_xa, *entry, least, most);
    spin_unlock(&context->mmap_xa.xa_lock);
    mutex_unlock(&context->ufile->umap_lock);
    return claimed ? 0 : -ENOMEM;
}

rdma_user_mmap_entry* hold_mmap_entry(ib_ucontext* context, unsigned long offset, Call call) {
    if (offset > last_page_offset || !check::use(context, call)) {
        return nullptr;
    }
    spin_lock(&context->mmap_xa.xa_lock);
    auto* entry = static_cast<rdma_user_mmap_entry*>(xa_load(&context->mmap_xa, offset));
    const bool held = entry != nullptr && check::use(entry, call) && entry->start_pgoff == offset &&
                      !entry->driver_removed && kref_get_unless_zero(&entry->ref) != 0;
    spin_unlock(&context->mmap_xa.xa_lock);
    return held ? entry : nullptr;
}

}  // namespace

void track_io_mapping(ib_uverbs_file& file, void* memory, vm_area_struct& area, rdma_user_mmap_entry* entry) {
    if (entry != nullptr) {
        kref_get(&entry->ref);
    }
    auto* mapping = new (memory) IoMapping{&file, &area, entry};
    area.vm_private_data = mapping;
    mutex_lock(&file.umap_lock);
    file.umaps.push_back(mapping);
    mutex_unlock(&file.umap_lock);
}

extern "C" {

int rdma_user_mmap_entry_insert_range(ib_ucontext* context, rdma_user_mmap_entry* entry, size_t length, u32 min_pgoff,
                                      u32 max_pgoff) {
    return insert_mmap_entry(context, entry, length, min_pgoff, max_pgoff, caller());
}

int rdma_user_mmap_entry_insert(ib_ucontext* context, rdma_user_mmap_entry* entry, size_t length) {
    return insert_mmap_entry(context, entry, length, 0, last_page_offset, caller());
}

int rdma_user_mmap_entry_insert_exact(ib_ucontext* context, rdma_user_mmap_entry* entry, size_t length, u32 pgoff) {
    return insert_mmap_entry(context, entry, length, pgoff, pgoff, caller());
}

void rdma_user_mmap_entry_remove(rdma_user_mmap_entry* entry) {
    const Call call = caller();
    if (entry == nullptr || !check::use(entry, call) || !check::use(entry->ucontext, call)) {
        return;
    }
    spin_lock(&entry->ucontext->mmap_xa.xa_lock);
    entry->driver_removed = true;
    spin_unlock(&entry->ucontext->mmap_xa.xa_lock);
    put_mmap_entry(entry, call);
}

rdma_user_mmap_entry* rdma_user_mmap_entry_get_pgoff(ib_ucontext* context, unsigned long pgoff) {
    return hold_mmap_entry(context, pgoff, caller());
}

rdma_user_mmap_entry* rdma_user_mmap_entry_get(ib_ucontext* context, vm_area_struct* area) {
    const Call call = caller();
    rdma_user_mmap_entry* entry =
        (area->vm_flags & VM_SHARED) != 0 ? hold_mmap_entry(context, area->vm_pgoff, call) : nullptr;
    if (entry != nullptr && entry->npages * kernel::page_size != area->vm_end - area->vm_start) {
        put_mmap_entry(entry, call);
        return nullptr;
    }
    return entry;
}

void rdma_user_mmap_entry_put(rdma_user_mmap_entry* entry) {
    put_mmap_entry(entry, caller());
}

int rdma_user_mmap_io(ib_ucontext* context, vm_area_struct* area, unsigned long pfn, unsigned long size,
                      pgprot_t protection, rdma_user_mmap_entry* entry) {
    const Call call = caller();
    if (!check::use(context, call) || (area->vm_flags & VM_SHARED) == 0 || area->vm_end - area->vm_start != size) {
        return -EINVAL;
    }
    if (!check::holds(context->ufile->disassociate_srcu->dep_map)) {
        check::report(Kind::assert_held, "rdma_user_mmap_io() is called outside the driver's mmap op for this context.",
                      call);
    }
    void* memory = kernel::try_allocate(sizeof(IoMapping), GFP_KERNEL, call);
    if (memory == nullptr) {
        return -ENOMEM;
    }
    area->vm_page_prot = protection;
    if (remap_pfn_range(area, area->vm_start, pfn, size, protection) != 0) {
        kernel::release(memory, call);
        return -EAGAIN;
    }
    track_io_mapping(*context->ufile, memory, *area, entry);
    return 0;
}

}  // extern "C"

VERBSIM_EXPORT(rdma_user_mmap_io);
VERBSIM_EXPORT(rdma_user_mmap_entry_insert_range);
VERBSIM_EXPORT(rdma_user_mmap_entry_insert);
VERBSIM_EXPORT(rdma_user_mmap_entry_insert_exact);
VERBSIM_EXPORT(rdma_user_mmap_entry_remove);
VERBSIM_EXPORT(rdma_user_mmap_entry_get_pgoff);
VERBSIM_EXPORT(rdma_user_mmap_entry_get);
VERBSIM_EXPORT(rdma_user_mmap_entry_put);

}  // namespace verbsim::rdma
