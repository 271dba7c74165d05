// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/engine/threaded/rcu.hpp"

#include "core/engine/threaded/state.hpp"

// ThreadSanitizer would see the inlined read side and not the rest of the library.
#if !defined(__SANITIZE_THREAD__)
#define _LGPL_SOURCE  // NOLINT(bugprone-reserved-identifier): the library's switch for an inlined read side.
#endif
#include <urcu/urcu-memb.h>

#if defined(__SANITIZE_THREAD__)
#include <sanitizer/tsan_interface.h>
#endif

namespace verbsim::engine::rcu {
namespace {

// The library is not instrumented, so ThreadSanitizer is told of the two orders that a grace period gives: readers
// that were in come before its end, and those that start later come after its start.
#if defined(__SANITIZE_THREAD__)
char readers_token;
char updaters_token;

void entered() {
    __tsan_acquire(&updaters_token);
}
void leaving() {
    __tsan_release(&readers_token);
}
void starting_grace_period() {
    __tsan_release(&updaters_token);
}
void ended_grace_period() {
    __tsan_acquire(&readers_token);
}
#else
void entered() {}
void leaving() {}
void starting_grace_period() {}
void ended_grace_period() {}
#endif

}  // namespace

void register_thread() {
    urcu_memb_register_thread();
}

void unregister_thread() {
    urcu_memb_unregister_thread();
}

void synchronize() {
    starting_grace_period();
    urcu_memb_synchronize_rcu();
    ended_grace_period();
}

void enter_atomic(Task& task) {
    if (as_thread(task).needs_cpu()) [[unlikely]] {
        get().enter_atomic(task);
        return;
    }
    as_thread(task).reading = true;
    urcu_memb_read_lock();
    entered();
}

void leave_atomic(Task& task) {
    ThreadTask& self = as_thread(task);
    if (self.cpu >= 0) [[unlikely]] {
        get().leave_atomic(task);
    } else if (std::exchange(self.reading, false)) [[likely]] {
        leaving();
        urcu_memb_read_unlock();
    }
}

}  // namespace verbsim::engine::rcu
