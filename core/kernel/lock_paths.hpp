// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <cerrno>

#include "core/check/lockdep/routine.hpp"
#include "core/check/memory.hpp"
#include "core/kernel/lock.hpp"
#include "core/kernel/lock_times.hpp"
#include "core/kernel/masks.hpp"

/// Locking and unlocking when nobody else is in the way. lock.hpp's functions are these, and the commonest exports
/// inline them too, so that each is one function with its mode and mask folded in.
namespace verbsim::kernel::inlined {

// lock.cpp has what is rare.
void inspect(LockRef lock, Call call);
/// False if a signal ended the wait.
bool contend(LockRef lock, check::Mode mode, Sleep sleep, bool spinning, Call call);
bool take_timed(LockRef lock, check::Mode mode, Sleep sleep, bool spinning, Call call);
void admit_waiters(verbsim_lock& state, bool spinning);
void drop_in_wrong_mode(LockRef lock, check::Mode mode, bool spinning, Call call);

/// Call it under the lock's Guard.
[[gnu::always_inline]] inline bool try_take(verbsim_lock& state, check::Mode mode) {
    if (mode == check::Mode::exclusive) {
        if ((state.owner | state.readers) != 0) {
            return false;
        }
        state.owner = engine::current().id;
        return true;
    }
    // Readers only queue behind a writer, so any waiter means that a writer is ahead.
    if (state.owner != 0 || (mode == check::Mode::shared && state.waiters.first != nullptr)) {
        return false;
    }
    ++state.readers;
    return true;
}

/// False if it is not locked in that mode.
[[gnu::always_inline]] inline bool give_up(verbsim_lock& state, check::Mode mode, bool spinning) {
    const Guard guard(state.waiters.guard);
    if (mode == check::Mode::exclusive ? state.owner == 0 : state.readers == 0) [[unlikely]] {
        return false;
    }
    if (mode == check::Mode::exclusive) {
        state.owner = 0;
    } else {
        --state.readers;
    }
    if (state.waiters.first != nullptr) {
        admit_waiters(state, spinning);
    }
    return true;
}

/// The switch point that starts each operation. Gives the lock's usual class, if that is at hand.
[[gnu::always_inline]] inline check::LockClass* approach(LockRef lock, engine::Action action, Call call) {
    engine::switch_point(action, &lock.state, call);
    if (!checks_are_on) {
        return nullptr;
    }
    check::use(&lock.state, call);
    check::LockClass* usual = check::cached_class(lock.map);
    if (usual == nullptr || check::every_step_is_recorded()) [[unlikely]] {
        inspect(lock, call);
    }
    return usual;
}

[[gnu::always_inline]] inline bool take(LockRef lock, check::LockClass* usual, check::Acquisition how, Sleep sleep,
                                        bool spinning, Call call) {
    if (checks_are_on && (usual == nullptr || how.subclass != 0 || how.nest_lock != nullptr || usual->forgotten ||
                          !check::take_routinely(engine::current(), lock.map, *usual, how, call))) [[unlikely]] {
        check::acquire(lock.map, how, call);
    } else if (!checks_are_on && locks_are_timed) [[unlikely]] {
        return take_timed(lock, how.mode, sleep, spinning, call);
    }
    {
        const Guard guard(lock.state.waiters.guard);
        if (try_take(lock.state, how.mode)) [[likely]] {
            return true;
        }
    }
    return contend(lock, how.mode, sleep, spinning, call);
}

/// False if the task did not hold the lock.
[[gnu::always_inline]] inline bool drop(LockRef lock, check::Mode mode, bool spinning, Call call) {
    approach(lock, engine::Action::unlock, call);
    if (!checks_are_on && locks_are_timed) [[unlikely]] {
        note_lock_dropped(lock.map);
    }
    const bool held =
        !checks_are_on || check::release_routinely(engine::current(), lock.map) || check::release(lock.map, call);
    if (!give_up(lock.state, mode, spinning) && held) [[unlikely]] {
        drop_in_wrong_mode(lock, mode, spinning, call);
    }
    return held;
}

[[gnu::always_inline]] inline unsigned long apply(Mask mask, Call call) {
    unsigned long flags = 0;
    if (mask == Mask::bottom_halves) {
        disable_bottom_halves(call);
    }
    engine::Task& task = about_to_mask();
    if (mask == Mask::interrupts) {
        flags = std::exchange(task.irqs_off, true) ? 0 : irqs_enabled_flag;
    }
    ++task.preempt_depth;
    return flags;
}

[[gnu::always_inline]] inline void lift(Mask mask, unsigned long flags, Call call) {
    if (mask == Mask::interrupts) {
        inlined::restore_interrupts(flags, call);
    } else if (mask == Mask::bottom_halves) {
        enable_bottom_halves(call);
    }
    inlined::enable_preemption(call);
}

[[gnu::always_inline]] inline int lock_sleeping(LockRef lock, check::Acquisition how, Sleep sleep, Call call) {
    if (checks_are_on && !check::may_plainly_sleep(engine::current())) [[unlikely]] {
        check::might_sleep(call);
    }
    return take(lock, approach(lock, engine::Action::lock, call), how, sleep, false, call) ? 0 : -EINTR;
}

[[gnu::always_inline]] inline void unlock_sleeping(LockRef lock, check::Mode mode, Call call) {
    drop(lock, mode, false, call);
}

[[gnu::always_inline]] inline unsigned long lock_spinning(LockRef lock, check::Acquisition how, Mask mask, Call call) {
    check::LockClass* usual = approach(lock, engine::Action::lock, call);
    const unsigned long flags = apply(mask, call);
    take(lock, usual, how, Sleep::uninterruptible, true, call);
    return flags;
}

[[gnu::always_inline]] inline void unlock_spinning(LockRef lock, check::Mode mode, Mask mask, unsigned long flags,
                                                   Call call) {
    // After a bad unlock the masks are left alone: they belong to whatever else the task holds.
    if (drop(lock, mode, true, call)) {
        lift(mask, flags, call);
    }
}

}  // namespace verbsim::kernel::inlined
