// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/// Mappings of a driver's memory, and their end when the device goes.
#include "core/base/export.hpp"
#include "core/kernel/errno.hpp"
#include "core/kernel/memory/mmap_lock.hpp"
#include "core/rdma/verbs/contract.hpp"
#include "uapi/uverbs/user_file.hpp"

namespace verbsim::uapi::uverbs {
namespace {

using rdma::IoMapping;

void zap(vm_area_struct& area) {
    zap_vma_ptes(&area, area.vm_start, area.vm_end - area.vm_start);
}

void drop_entry(IoMapping& mapping) {
    if (rdma_user_mmap_entry* entry = std::exchange(mapping.entry, nullptr)) {
        rdma_user_mmap_entry_put(entry);
    }
}

/// The area is a copy of another, and starts with that one's `vm_private_data`.
void rdma_umap_open(vm_area_struct* area) {
    const auto* original = static_cast<const IoMapping*>(std::exchange(area->vm_private_data, nullptr));
    if (original == nullptr) {
        return;
    }
    auto& file = static_cast<UserFile&>(*original->file);
    if (down_read_trylock(&file.hw_destroy_rwsem) != 0) {
        mutex_lock(&file.disassociation_lock);
        if (void* memory = file.ucontext != nullptr ? kmalloc(sizeof(IoMapping), GFP_KERNEL) : nullptr) {
            rdma::track_io_mapping(file, memory, *area, original->entry);
        }
        mutex_unlock(&file.disassociation_lock);
        up_read(&file.hw_destroy_rwsem);
    }
    if (area->vm_private_data == nullptr) {
        zap(*area);
    }
}

void rdma_umap_close(vm_area_struct* area) {
    auto* mapping = static_cast<IoMapping*>(area->vm_private_data);
    if (mapping == nullptr) {
        return;
    }
    ib_uverbs_file& file = *mapping->file;
    mutex_lock(&file.umap_lock);
    drop_entry(*mapping);
    std::erase(file.umaps, mapping);
    mutex_unlock(&file.umap_lock);
    kfree(mapping);
}

constexpr vm_operations_struct rdma_umap_ops{.open = rdma_umap_open, .close = rdma_umap_close};

}  // namespace

int UserFile::mmap(vm_area_struct& area) {
    if (!device.has_mmap) {
        return -ENODEV;
    }
    area.vm_mm = &kernel::process_mm();
    const kernel::MmapLockScope locked(area.vm_mm, caller("mmap"));
    const kernel::SrcuGuard section(device.disassociate_srcu);
    ib_ucontext* current = context();
    if (IS_ERR(current)) {
        return PTR_ERR(current);
    }
    mutex_lock(&disassociation_lock);
    area.vm_ops = &rdma_umap_ops;
    const int error =
        rdma::call_op(rdma::sleeping_op, "mmap", current->device->ops.mmap, caller("ib_uverbs_mmap"), current, &area);
    mutex_unlock(&disassociation_lock);
    return error;
}

void UserFile::revoke_mappings() {
    mutex_lock(&disassociation_lock);
    mutex_lock(&umap_lock);
    for (IoMapping* mapping : std::exchange(umaps, {})) {
        zap(*mapping->area);
        drop_entry(*mapping);
    }
    mutex_unlock(&umap_lock);
    mutex_unlock(&disassociation_lock);
}

extern "C" void rdma_user_mmap_disassociate(ib_device* hardware) {
    Device* device = node_device(*hardware);
    if (device == nullptr) {
        return;
    }
    mutex_lock(&device->lists_mutex);
    for (UserFile* file : device->files) {
        if (file->ucontext != nullptr) {
            file->revoke_mappings();
        }
    }
    mutex_unlock(&device->lists_mutex);
}

VERBSIM_EXPORT(rdma_user_mmap_disassociate);

}  // namespace verbsim::uapi::uverbs
