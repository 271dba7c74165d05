// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <array>
#include <atomic>

#include "core/abi/rcu.h"
#include "core/abi/rdma/verbs.h"
#include "core/abi/slab.h"
#include "core/base/arena.hpp"
#include "core/kernel/lock_guards.hpp"

namespace verbsim::uapi::uverbs {

class UserFile;
struct WriteCommand;

/// One for each place where Linux initialises a lock.
struct LockKeys {
    lock_class_key disassociate_srcu, lists_mutex;
    lock_class_key ucontext_lock, uobjects_lock, hw_destroy_rwsem, umap_lock, disassociation_lock, mmap_xa;
    lock_class_key event_queue, event_wait, mcast_lock;
};

LockKeys& lock_keys();

/// The write commands of one kind, plain or extended, that a device has.
struct WriteTable {
    std::array<const WriteCommand*, 64> by_number{};
    /// One more than the highest number.
    unsigned end = 1;
};

/// One uverbsN. It outlives its `ib_device` if that is taken from files that are still open.
struct Device {
    /// Null once the device has been disassociated. It is valid to the end of the caller's SRCU read-side section.
    ib_device* hardware();
    /// Drops one of `users`.
    void put();

    int number = 0;
    rdma_driver_id driver_id = RDMA_DRIVER_UNKNOWN;
    u32 completion_vectors = 0;
    bool has_mmap = false;
    /// Bit N stands for the UVERBS_OBJECT with the value N.
    u32 object_types = 0;
    WriteTable plain_commands;
    WriteTable extended_commands;

    std::atomic<ib_device*> ib_dev = nullptr;
    srcu_struct disassociate_srcu{};
    /// Guards `files`.
    mutex lists_mutex{};
    arena::Vector<UserFile*> files;

    /// The node, and each `UserFile`.
    std::atomic<int> users = 1;
    /// The removal waits for the last user, and then frees this. Otherwise the last user does.
    bool awaited = false;
    completion unused{};
};

/// Null if the device has no node.
Device* node_device(ib_device& device);

/// For the structures that hold locks. They come from kmalloc, so that a lock that outlives one is reported.
template <class T, class... Arguments>
T* kernel_new(Arguments&&... arguments) {
    void* memory = kzalloc(sizeof(T), GFP_KERNEL);
    return memory != nullptr ? new (memory) T(std::forward<Arguments>(arguments)...) : nullptr;
}

template <class T>
void kernel_delete(T* object) {
    object->~T();
    kfree(object);
}

}  // namespace verbsim::uapi::uverbs
