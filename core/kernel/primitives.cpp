// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/abi/primitives.h"

#include "core/base/export.hpp"
#include "core/check/memory.hpp"
#include "core/check/report.hpp"
#include "core/kernel/lock_paths.hpp"
#include "core/kernel/sched/thread.hpp"
#include "core/kernel/slab.hpp"

namespace verbsim::kernel {
namespace {

using check::Mode;

Mask mask_of(const verbsim_lock_call& call) {
    return static_cast<Mask>(call.manner);
}

Mode sleeping_mode(const verbsim_lock_call& call) {
    return call.reads != 0 ? Mode::shared : Mode::exclusive;
}

Mode spinning_mode(const verbsim_lock_call& call) {
    return call.reads == 1 ? rwlock_reader_mode(mask_of(call)) : static_cast<Mode>(call.reads);
}

bool try_to_bind(Thread& thread, int cpu) {
    const Guard guard(thread.watchers.guard);
    if (engine::Task* task = thread.task; task != nullptr) {
        if (task != &engine::current() && (task->atomic() || task->migration_depth != 0)) {
            return false;
        }
        engine::get().bind(*task, cpu);
    }
    thread.cpu = cpu;
    return true;
}

[[gnu::noinline]] void* allocate_as_verbsim(std::size_t bytes) {
    return allocate(bytes, __GFP_ZERO | __GFP_NOFAIL, caller("kmalloc"));
}

}  // namespace

static_assert(static_cast<Mask>(VERBSIM_MASK_BH) == Mask::bottom_halves &&
              static_cast<Mask>(VERBSIM_MASK_IRQ) == Mask::interrupts);
static_assert(static_cast<Sleep>(VERBSIM_KILLABLE) == Sleep::killable &&
              static_cast<Sleep>(VERBSIM_INTERRUPTIBLE) == Sleep::interruptible);
static_assert(static_cast<engine::Context>(VERBSIM_IN_SOFTIRQ) == engine::Context::softirq &&
              static_cast<engine::Context>(VERBSIM_IN_HARDIRQ) == engine::Context::hardirq);
static_assert(sizeof(verbsim_lock) == 5 * sizeof(long), "a tree's arch_spinlock_t has room for this much");

extern "C" {

void verbsim_lock_init(verbsim_lock* lock, lockdep_map* map, const char* function, const char* name,
                       const lock_class_key* key, int wait_type) {
    init_lock({*lock, *map}, name, key, static_cast<lockdep_wait_type>(wait_type), caller(function));
}

int verbsim_lock_is_locked(verbsim_lock* lock, lockdep_map* map, const char* function) {
    return static_cast<int>(is_locked({*lock, *map}, caller(function)));
}

int verbsim_lock_is_contended(verbsim_lock* lock, lockdep_map* map, const char* function) {
    return static_cast<int>(is_contended({*lock, *map}, caller(function)));
}

unsigned long verbsim_spinning_lock(verbsim_lock* lock, lockdep_map* map, const verbsim_lock_call* call,
                                    unsigned subclass, const lockdep_map* nest_lock) {
    return inlined::lock_spinning({*lock, *map},
                                  {.mode = spinning_mode(*call), .subclass = subclass, .nest_lock = nest_lock},
                                  mask_of(*call), caller(call->function));
}

int verbsim_spinning_trylock(verbsim_lock* lock, lockdep_map* map, const verbsim_lock_call* call) {
    unsigned long flags = 0;
    return static_cast<int>(
        try_lock_spinning({*lock, *map}, spinning_mode(*call), mask_of(*call), flags, caller(call->function)));
}

void verbsim_spinning_unlock(verbsim_lock* lock, lockdep_map* map, const verbsim_lock_call* call, unsigned long flags) {
    inlined::unlock_spinning({*lock, *map}, sleeping_mode(*call), mask_of(*call), flags, caller(call->function));
}

int verbsim_sleeping_lock(verbsim_lock* lock, lockdep_map* map, const verbsim_lock_call* call, unsigned subclass,
                          const lockdep_map* nest_lock) {
    return inlined::lock_sleeping({*lock, *map},
                                  {.mode = sleeping_mode(*call), .subclass = subclass, .nest_lock = nest_lock},
                                  static_cast<Sleep>(call->manner), caller(call->function));
}

int verbsim_sleeping_trylock(verbsim_lock* lock, lockdep_map* map, const verbsim_lock_call* call) {
    return static_cast<int>(try_lock_sleeping({*lock, *map}, sleeping_mode(*call), caller(call->function)));
}

void verbsim_sleeping_unlock(verbsim_lock* lock, lockdep_map* map, const verbsim_lock_call* call) {
    inlined::unlock_sleeping({*lock, *map}, sleeping_mode(*call), caller(call->function));
}

int verbsim_wary_lock(verbsim_lock* lock, lockdep_map* map, const verbsim_lock_call* call, const lockdep_map* nest_lock,
                      verbsim_resolve (*think)(void*), void* argument) {
    return lock_warily({*lock, *map}, {.nest_lock = nest_lock}, static_cast<Sleep>(call->manner), {think, argument},
                       caller(call->function));
}

void verbsim_rouse_wary_waiters() {
    rouse_wary_waiters();
}

void verbsim_mutex_destroy(verbsim_lock* lock, lockdep_map* map) {
    destroy_mutex({*lock, *map}, caller("mutex_destroy"));
}

void verbsim_downgrade_write(verbsim_lock* lock, lockdep_map* map) {
    downgrade({*lock, *map}, caller("downgrade_write"));
}

void verbsim_down_read_non_owner(verbsim_lock* lock, lockdep_map* map) {
    lock_for_another({*lock, *map}, caller("down_read_non_owner"));
}

void verbsim_up_read_non_owner(verbsim_lock* lock, lockdep_map* map) {
    unlock_for_another({*lock, *map}, caller("up_read_non_owner"));
}

int verbsim_is_deterministic() {
    return static_cast<int>(engine::is_deterministic());
}

void verbsim_set_cpu_count(int count) {
    machine().cpu_count = count;
}

void verbsim_raise_softirq(const char* name, void (*handler)(void*), void* argument) {
    engine::get().spawn({name, handler, argument, engine::Context::softirq, engine::this_cpu});
}

void verbsim_interrupt_cpu(int cpu, const char* name, void (*handler)(void*), void* argument) {
    engine::get().spawn({name, handler, argument, engine::Context::hardirq, cpu});
}

void verbsim_set_context(verbsim_context context) {
    engine::Task& task = inlined::about_to_mask();
    task.context = static_cast<engine::Context>(context);
    inlined::after_unmasking(task);
}

/// Binds a task to `cpu`, or frees it with -1, as soon as it can migrate.
void verbsim_set_affinity(task_struct* task, int cpu) {
    constexpr engine::Nanoseconds retry_ns = 5000;
    const Call call = caller("set_cpus_allowed_ptr");
    check::might_sleep(call);
    Thread& thread = thread_of(task);
    while (visit(thread, engine::Action::write, call) && !try_to_bind(thread, cpu)) {
        engine::get().relax(retry_ns, call);
    }
    engine::switch_point(engine::Action::pause, nullptr, call);
}

void* verbsim_allocate(std::size_t size) {
    return allocate_as_verbsim(size);
}

void* verbsim_current_extension() {
    const Thread* self = current_thread_if_any();
    return self != nullptr ? self->extension : nullptr;
}

/// Linux's own code counts statistics this way all the time, and a switch point at each would only slow a search.
void verbsim_this_cpu_access(const void* address, std::size_t size, int writes) {
    const Call call = caller(writes != 0 ? marked_write_name : marked_read_name);
    if (machine().owner_of(call.site) == Owner::user) {
        engine::switch_point(writes != 0 ? engine::Action::write : engine::Action::read, address, call);
    }
    check::use(address, size, writes != 0 ? check::Access::write : check::Access::read, call);
}

}  // extern "C"

VERBSIM_EXPORT(verbsim_lock_init);
VERBSIM_EXPORT(verbsim_lock_is_locked);
VERBSIM_EXPORT(verbsim_lock_is_contended);
VERBSIM_EXPORT(verbsim_spinning_lock);
VERBSIM_EXPORT(verbsim_spinning_trylock);
VERBSIM_EXPORT(verbsim_spinning_unlock);
VERBSIM_EXPORT(verbsim_sleeping_lock);
VERBSIM_EXPORT(verbsim_sleeping_trylock);
VERBSIM_EXPORT(verbsim_sleeping_unlock);
VERBSIM_EXPORT(verbsim_mutex_destroy);
VERBSIM_EXPORT(verbsim_downgrade_write);
VERBSIM_EXPORT(verbsim_down_read_non_owner);
VERBSIM_EXPORT(verbsim_up_read_non_owner);
VERBSIM_EXPORT(verbsim_is_deterministic);
VERBSIM_EXPORT(verbsim_set_cpu_count);
VERBSIM_EXPORT(verbsim_raise_softirq);
VERBSIM_EXPORT(verbsim_wary_lock);
VERBSIM_EXPORT(verbsim_rouse_wary_waiters);
VERBSIM_EXPORT(verbsim_interrupt_cpu);
VERBSIM_EXPORT(verbsim_set_context);
VERBSIM_EXPORT(verbsim_set_affinity);
VERBSIM_EXPORT(verbsim_allocate);
VERBSIM_EXPORT(verbsim_current_extension);
VERBSIM_EXPORT(verbsim_this_cpu_access);
VERBSIM_EXPORT_VARIABLE(rcu_lock_map, arena::part<check::RcuMaps>().normal);
VERBSIM_EXPORT_VARIABLE(rcu_bh_lock_map, arena::part<check::RcuMaps>().bh);
VERBSIM_EXPORT_VARIABLE(rcu_sched_lock_map, arena::part<check::RcuMaps>().sched);
VERBSIM_EXPORT_VARIABLE(rcu_callback_map, arena::part<check::RcuMaps>().callback);

}  // namespace verbsim::kernel
