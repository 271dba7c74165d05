// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/kernel/memory/mmap_lock.hpp"

#include "core/base/export.hpp"
#include "core/check/lockdep.hpp"
#include "core/engine/engine.hpp"
#include "core/kernel/reclaim.hpp"
#include "core/kernel/task.hpp"

namespace verbsim::kernel {
namespace {

struct ProcessMm : mm_struct {
    ProcessMm() : mm_struct{} { check::init_lock(mmap_lock.dep_map, "&mm->mmap_lock", &key, LD_WAIT_SLEEP); }

    lock_class_key key{};
};

void module_might_fault() {
    might_fault(caller("might_fault"));
}

}  // namespace

mm_struct& process_mm() {
    return arena::part<ProcessMm>();
}

void might_fault(Call call) {
    const engine::Task& task = engine::current();
    // A task that holds nothing can teach the validator nothing, and an atomic one is reported already.
    if (task.locks_held == 0 || task.atomic() || (current_task_flags() & PF_KTHREAD) != 0) {
        check::might_sleep(call);
        return;
    }
    lockdep_map& map = process_mm().mmap_lock.dep_map;
    check::acquire(map, {.mode = check::Mode::shared}, call);
    might_allocate(GFP_KERNEL, call);
    check::release(map, call);
}

MmapLockScope::MmapLockScope(mm_struct* mm, Call call) : mm_(mm), call_(call) {
    if (mm_ != nullptr) {
        check::acquire(mm_->mmap_lock.dep_map, {}, call_);
        might_allocate(GFP_KERNEL, call_);
    }
}

MmapLockScope::~MmapLockScope() {
    if (mm_ != nullptr) {
        check::release(mm_->mmap_lock.dep_map, call_);
    }
}

VERBSIM_EXPORT_AS(might_fault, module_might_fault);

}  // namespace verbsim::kernel
