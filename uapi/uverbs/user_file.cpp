// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "uapi/uverbs/user_file.hpp"

#include <cstdio>

#include "core/abi/module_use.h"
#include "core/base/export.hpp"
#include "core/check/report.hpp"
#include "core/engine/engine.hpp"
#include "core/kernel/errno.hpp"
#include "core/rdma/verbs/contract.hpp"
#include "uapi/uverbs/event_file.hpp"

namespace verbsim::uapi::uverbs {

UserFile* UserFile::join(Device& device) {
    const ib_device* hardware = device.hardware();
    if (hardware == nullptr) {
        return ERR_PTR<UserFile>(-EIO);
    }
    module* driver = hardware->ops.disassociate_ucontext == nullptr ? hardware->ops.owner : nullptr;
    if (!try_module_get(driver)) {
        return ERR_PTR<UserFile>(-ENODEV);
    }
    auto* file = kernel_new<UserFile>(device);
    if (file == nullptr) {
        module_put(driver);
        return ERR_PTR<UserFile>(-ENOMEM);
    }
    file->pinned_driver_ = driver;
    device.files.push_back(file);
    return file;
}

File* UserFile::open(Device& device) {
    const kernel::SrcuGuard section(device.disassociate_srcu);
    mutex_lock(&device.lists_mutex);
    UserFile* file = join(device);
    mutex_unlock(&device.lists_mutex);
    return IS_ERR(file) ? ERR_CAST<File>(file) : file;
}

UserFile::UserFile(Device& device) : File(path_), device(device) {
    std::snprintf(path_, sizeof(path_), "/dev/infiniband/uverbs%d", device.number);
    LockKeys& keys = lock_keys();
    disassociate_srcu = &device.disassociate_srcu;
    __mutex_init(&ucontext_lock, "&file->ucontext_lock", &keys.ucontext_lock);
    __init_rwsem(&hw_destroy_rwsem, "&file->hw_destroy_rwsem", &keys.hw_destroy_rwsem);
    __mutex_init(&umap_lock, "&file->umap_lock", &keys.umap_lock);
    __mutex_init(&disassociation_lock, "&file->disassociation_lock", &keys.disassociation_lock);
    // A file with no poll function is always ready.
    set_readiness({.readable = true});
}

ib_ucontext* UserFile::context() {
    engine::switch_point(engine::Action::read, &ucontext, caller());
    ib_ucontext* current = ucontext.load(std::memory_order_acquire);
    if (device.hardware() == nullptr) {
        return ERR_PTR<ib_ucontext>(-EIO);
    }
    return current != nullptr ? current : ERR_PTR<ib_ucontext>(-EINVAL);
}

void UserFile::destroy_context(Removal why) {
    const Call call = caller("uverbs_destroy_ufile_hw");
    ib_ucontext* context = ucontext;
    const ib_device_ops& ops = context->device->ops;
    if (why == Removal::driver_remove) {
        revoke_mappings();
        rdma::call_op(rdma::sleeping_op, "disassociate_ucontext", ops.disassociate_ucontext, call, context);
    }
    rdma_restrack_del(&context->res);
    rdma::call_op(rdma::sleeping_op, "dealloc_ucontext", ops.dealloc_ucontext, call, context);
    if (!xa_empty(&context->mmap_xa)) {
        check::report(Kind::warning,
                      "WARN_ON fired: a user context still has mmap entries after the driver's dealloc_ucontext. Each "
                      "insertion needs an rdma_user_mmap_entry_remove(), and each get a put.",
                      kernel::call_into(call.function, ops.dealloc_ucontext));
    }
    xa_destroy(&context->mmap_xa);
    kfree(context);
    engine::switch_point(engine::Action::write, &ucontext, call);
    ucontext = nullptr;
}

void UserFile::destroy_hardware(Removal why) {
    down_write(&hw_destroy_rwsem);
    if (ucontext != nullptr) {
        destroy_all_objects(*this, why);
        destroy_context(why);
    }
    up_write(&hw_destroy_rwsem);
}

void UserFile::release() {
    destroy_hardware(Removal::close);
    mutex_lock(&device.lists_mutex);
    std::erase(device.files, this);
    mutex_unlock(&device.lists_mutex);
    drop();
}

void UserFile::drop() {
    engine::switch_point(engine::Action::write, &holders_, caller());
    if (--holders_ != 0) {
        return;
    }
    Device& node = device;
    if (EventFile* events = default_async_file) {
        drop_object(*events);
    }
    module_put(pinned_driver_);
    kernel_delete(this);
    node.put();
}

extern "C" ib_ucontext* ib_uverbs_get_ucontext_file(ib_uverbs_file* file) {
    return static_cast<UserFile*>(file)->context();
}

VERBSIM_EXPORT(ib_uverbs_get_ucontext_file);

}  // namespace verbsim::uapi::uverbs
