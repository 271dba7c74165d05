// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <cerrno>

#include "core/check/lockdep/chain_cache.hpp"
#include "core/check/memory/shadow.hpp"
#include "core/kernel/lock.hpp"
#include "core/kernel/lock_times.hpp"
#include "core/kernel/masks.hpp"

/// Locking and unlocking when nobody is in the way and the checkers have nothing to say. Each short cut does all of
/// its work or none, and lock.cpp has the whole of the algorithm. lock.hpp's functions are these, and the commonest
/// exports inline them too, so that each is one function with its mode and mask folded in.
namespace verbsim::kernel::inlined {

/// The first two follow the switch point. The first is false if a signal ended the wait, the second if the task did not
/// hold the lock.
bool take_in_full(LockRef lock, check::Acquisition how, Sleep sleep, bool spinning, Call call);
bool drop_in_full(LockRef lock, check::Mode mode, bool spinning, Call call);
int lock_sleeping_in_full(LockRef lock, check::Acquisition how, Sleep sleep, Call call);

/// A copy made field by field, which lets the compiler keep the original out of memory.
[[gnu::always_inline]] inline check::Acquisition rebuilt(const check::Acquisition& how) {
    return {how.mode, how.subclass, how.trylock, how.validate, how.nest_lock};
}

/// Call it under the lock's Guard.
[[gnu::always_inline]] inline bool try_take(verbsim_lock& state, check::Mode mode, const engine::Task& task) {
    if (mode == check::Mode::exclusive) {
        if ((state.owner | state.readers) != 0) [[unlikely]] {
            return false;
        }
        state.owner = task.id;
        return true;
    }
    // Readers only queue behind a writer, so any waiter means that a writer is ahead.
    if (state.owner != 0 || (mode == check::Mode::shared && state.waiters.first != nullptr)) [[unlikely]] {
        return false;
    }
    ++state.readers;
    return true;
}

/// Call it under the lock's Guard.
[[gnu::always_inline]] inline bool try_give_up(verbsim_lock& state, check::Mode mode, const engine::Task& task) {
    if (state.waiters.first != nullptr ||
        (mode == check::Mode::exclusive ? state.owner != task.id : state.readers == 0)) [[unlikely]] {
        return false;
    }
    if (mode == check::Mode::exclusive) {
        state.owner = 0;
    } else {
        --state.readers;
    }
    return true;
}

enum class FastPath : std::uint8_t { fibers, threads, unchecked_threads };

/// `change` under the lock's Guard; false if that is taken.
template <FastPath path, auto change>
[[gnu::always_inline]] inline bool try_guarded(verbsim_lock& state, check::Mode mode, const engine::Task& task) {
    if constexpr (path == FastPath::fibers) {
        return change(state, mode, task);
    }
    const std::atomic_ref guard(state.waiters.guard);
    if (guard.exchange(1, std::memory_order_acquire) != 0) [[unlikely]] {
        return false;
    }
    const bool changed = change(state, mode, task);
    guard.store(0, std::memory_order_release);
    return changed;
}

template <FastPath path>
[[gnu::always_inline]] inline bool may_go_fast(LockRef lock) {
    if constexpr (path == FastPath::unchecked_threads) {
        return !locks_are_timed;
    }
    if (path == FastPath::fibers && machine().history != nullptr) [[unlikely]] {
        return false;
    }
    return check::is_sound(&lock.state, sizeof(lock.state));
}

template <FastPath path>
[[gnu::always_inline]] inline bool take_quickly(LockRef lock, const check::Acquisition& how, unsigned irq_state,
                                                Call call) {
    engine::Task& task = engine::current();
    if (!may_go_fast<path>(lock)) [[unlikely]] {
        return false;
    }
    if constexpr (path == FastPath::unchecked_threads) {
        return try_guarded<path, try_take>(lock.state, how.mode, task);
    }
    auto* state = static_cast<check::TaskState*>(task.checks);
    // A lock that was never initialised may hold anything here.
    auto* lock_class = static_cast<check::LockClass*>(__atomic_load_n(&lock.map.class_cache, __ATOMIC_ACQUIRE));
    if (how.subclass != 0 || how.nest_lock != nullptr || state == nullptr ||
        machine().arena.offset_of(lock_class) >= machine().arena.capacity()) [[unlikely]] {
        return false;
    }
    const std::uint64_t chain = check::cached_chain(*state, *lock_class, rebuilt(how), irq_state);
    if (chain == 0 || !try_guarded<path, try_take>(lock.state, how.mode, task)) [[unlikely]] {
        return false;
    }
    check::push_cached(task, *state, lock.map, *lock_class, chain, rebuilt(how), call);
    return true;
}

template <FastPath path>
[[gnu::always_inline]] inline bool drop_quickly(LockRef lock, check::Mode mode) {
    engine::Task& task = engine::current();
    const bool checked = path != FastPath::unchecked_threads;
    if (!may_go_fast<path>(lock) || (checked && !check::is_latest_lock(task, lock.map)) ||
        !try_guarded<path, try_give_up>(lock.state, mode, task)) [[unlikely]] {
        return false;
    }
    if (checked) {
        check::pop_latest_lock(task);
    }
    return true;
}

/// False if the task did not hold the lock.
[[gnu::always_inline]] inline bool drop(LockRef lock, check::Mode mode, bool spinning, Call call) {
    engine::switch_point(engine::Action::unlock, &lock.state, call);
    if (engine::is_deterministic() ? drop_quickly<FastPath::fibers>(lock, mode)
        : check::validates_locks() ? drop_quickly<FastPath::threads>(lock, mode)
                                   : drop_quickly<FastPath::unchecked_threads>(lock, mode)) [[likely]] {
        return true;
    }
    return drop_in_full(lock, mode, spinning, call);
}

[[gnu::always_inline]] inline bool take(LockRef lock, const check::Acquisition& how, unsigned irq_state, Sleep sleep,
                                        bool spinning, Call call) {
    if (engine::is_deterministic() ? take_quickly<FastPath::fibers>(lock, how, irq_state, call)
        : check::validates_locks() ? take_quickly<FastPath::threads>(lock, how, irq_state, call)
                                   : take_quickly<FastPath::unchecked_threads>(lock, how, irq_state, call)) [[likely]] {
        return true;
    }
    return take_in_full(lock, rebuilt(how), sleep, spinning, call);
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

[[gnu::always_inline]] inline int lock_sleeping(LockRef lock, const check::Acquisition& how, Sleep sleep, Call call) {
    const engine::Task& task = engine::current();
    const auto* state = static_cast<const check::TaskState*>(task.checks);
    if (task.atomic() || (state != nullptr && (state->contract_scope != nullptr || state->sleep_state != nullptr)) ||
        sleep != Sleep::uninterruptible) [[unlikely]] {
        if (check::validates_locks()) {
            return lock_sleeping_in_full(lock, rebuilt(how), sleep, call);
        }
    }
    engine::switch_point(engine::Action::lock, &lock.state, call);
    return take(lock, how, 0, sleep, false, call) ? 0 : -EINTR;
}

[[gnu::always_inline]] inline void unlock_sleeping(LockRef lock, check::Mode mode, Call call) {
    drop(lock, mode, false, call);
}

[[gnu::always_inline]] inline unsigned long lock_spinning(LockRef lock, const check::Acquisition& how, Mask mask,
                                                          Call call) {
    engine::switch_point(engine::Action::lock, &lock.state, call);
    const unsigned long flags = apply(mask, call);
    take(lock, how, check::irq_state_of(engine::current()), Sleep::uninterruptible, true, call);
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
