// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "core/abi/locks.h"
#include "core/abi/workqueue.h"

/// What DEFINE_MUTEX, DECLARE_RWSEM, DEFINE_SPINLOCK and DECLARE_WORK give a module, for the members of an arena part.
/// Each is a class of its own, under the given name. None may move.
namespace verbsim::kernel {

template <class Lock, lockdep_wait_type Wait>
struct NamedLock : Lock {
    explicit NamedLock(const char* name) : Lock{{}, {.key = &key, .name = name, .wait_type_inner = Wait}} {}
    NamedLock(const NamedLock&) = delete;
    NamedLock& operator=(const NamedLock&) = delete;
    ~NamedLock() = default;

    lock_class_key key{};
};

using NamedMutex = NamedLock<mutex, LD_WAIT_SLEEP>;
using NamedRwsem = NamedLock<rw_semaphore, LD_WAIT_SLEEP>;
using NamedSpinlock = NamedLock<spinlock_t, LD_WAIT_CONFIG>;

struct NamedWork : work_struct {
    NamedWork(const char* name, work_func_t function)
        : work_struct{.func = function, .lockdep_map = {.key = &key, .name = name}} {}
    NamedWork(const NamedWork&) = delete;
    NamedWork& operator=(const NamedWork&) = delete;
    ~NamedWork() = default;

    lock_class_key key{};
};

}  // namespace verbsim::kernel
