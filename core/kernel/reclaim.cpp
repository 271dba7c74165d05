// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/kernel/reclaim.hpp"

#include "core/base/export.hpp"
#include "core/check/lockdep.hpp"
#include "core/engine/engine.hpp"
#include "core/kernel/task.hpp"

namespace verbsim::kernel {
namespace {

struct Reclaim {
    lockdep_map map{.name = "fs_reclaim"};
};

lockdep_map& reclaim_map() {
    lockdep_map& map = arena::part<Reclaim>().map;
    check::assume_taken_with_interrupts_on(map);
    return map;
}

bool enters_filesystem_reclaim(gfp_t flags) {
    constexpr gfp_t needed = __GFP_DIRECT_RECLAIM | __GFP_FS;
    return (flags & needed) == needed &&
           (current_task_flags() & (PF_MEMALLOC | PF_MEMALLOC_NOFS | PF_MEMALLOC_NOIO)) == 0;
}

unsigned save_flag(unsigned flag) {
    unsigned& flags = current_task_struct().flags;
    return ~std::exchange(flags, flags | flag) & flag;
}

}  // namespace

void might_allocate(gfp_t flags, Call call) {
    // A task that holds nothing, outside a handler, can teach the validator nothing new.
    const engine::Task& task = engine::current();
    if ((task.locks_held != 0 || task.atomic()) && enters_filesystem_reclaim(flags)) {
        check::acquire(reclaim_map(), {}, call);
        check::release(reclaim_map(), call);
    }
    if ((flags & __GFP_DIRECT_RECLAIM) != 0) {
        check::might_sleep(call);
    }
}

extern "C" {

void fs_reclaim_acquire(gfp_t flags) {
    if (enters_filesystem_reclaim(flags)) {
        check::acquire(reclaim_map(), {}, caller());
    }
}

void fs_reclaim_release(gfp_t flags) {
    if (enters_filesystem_reclaim(flags)) {
        check::release(reclaim_map(), caller());
    }
}

void might_alloc(gfp_t flags) {
    might_allocate(flags, caller());
}

unsigned memalloc_noio_save() {
    return save_flag(PF_MEMALLOC_NOIO);
}

unsigned memalloc_nofs_save() {
    return save_flag(PF_MEMALLOC_NOFS);
}

unsigned memalloc_noreclaim_save() {
    return save_flag(PF_MEMALLOC);
}

void memalloc_noio_restore(unsigned flags) {
    current_task_struct().flags &= ~flags;
}

void memalloc_nofs_restore(unsigned flags) {
    current_task_struct().flags &= ~flags;
}

void memalloc_noreclaim_restore(unsigned flags) {
    current_task_struct().flags &= ~flags;
}

}  // extern "C"

VERBSIM_EXPORT(fs_reclaim_acquire);
VERBSIM_EXPORT(fs_reclaim_release);
VERBSIM_EXPORT(might_alloc);
VERBSIM_EXPORT(memalloc_noio_save);
VERBSIM_EXPORT(memalloc_nofs_save);
VERBSIM_EXPORT(memalloc_noreclaim_save);
VERBSIM_EXPORT(memalloc_noio_restore);
VERBSIM_EXPORT(memalloc_nofs_restore);
VERBSIM_EXPORT(memalloc_noreclaim_restore);

}  // namespace verbsim::kernel
