// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/kernel/lock.hpp"

#include <fmt/core.h>

#include "core/base/finding.hpp"
#include "core/base/history.hpp"
#include "core/check/memory.hpp"
#include "core/check/report.hpp"
#include "core/kernel/lock_paths.hpp"
#include "core/kernel/lock_watch.hpp"

namespace verbsim::kernel {
namespace {

using check::Mode;
using engine::Action;

/// Started by the first look.
struct LockLooks {};

struct LockWaiter : Waiter {
    Mode mode;
    /// It was woken to compete for the lock and lost, so next time it is handed the lock.
    bool overtaken = false;
    bool granted = false;
};

LockWaiter* first_waiter(verbsim_lock& state) {
    return static_cast<LockWaiter*>(WaiterQueue(state.waiters).first());
}

bool try_take(verbsim_lock& state, Mode mode) {
    return inlined::try_take(state, mode, engine::current());
}

void grant(verbsim_lock& state, LockWaiter& waiter) {
    if (waiter.mode == Mode::exclusive) {
        state.owner = waiter.task->id;
    } else {
        ++state.readers;
    }
    waiter.granted = true;
    // In this order, so that the hang checker never sees a parked task that holds the lock that it waits for.
    WaiterQueue(state.waiters).wake(waiter);
    waiter.task->entering_lock = nullptr;
}

/// After the holders or the queue have changed. An rwsem whose first waiter reads lets in all of its readers; an
/// rwlock only those ahead of the first writer.
void admit_waiters(verbsim_lock& state, bool spinning) {
    if (state.owner != 0 || state.waiters.first == nullptr) {
        return;
    }
    bool readers_turn = first_waiter(state)->mode != Mode::exclusive;
    for (LockWaiter* waiter = first_waiter(state); waiter != nullptr && (readers_turn || state.readers_queued != 0);) {
        auto* next = static_cast<LockWaiter*>(waiter->next);
        if (waiter->mode == Mode::recursive || (waiter->mode == Mode::shared && readers_turn)) {
            grant(state, *waiter);
        } else if (spinning) {
            readers_turn = false;
        }
        waiter = next;
    }
    if (LockWaiter* writer = first_waiter(state); writer != nullptr && state.readers == 0) {
        if (writer->overtaken) {
            grant(state, *writer);
        } else {
            engine::get().wake(*writer->task);
        }
    }
}

[[gnu::cold]] void adopt_uninitialised(LockRef lock, Call call) {
    check::report(Kind::warning,
                  fmt::format("{} calls {}() on a lock that was never initialised.", engine::current().name.data(),
                              call.function),
                  call);
    lock.state = {};
    check::init_lock(lock.map, "(uninitialised)", &__lockdep_no_validate__);
}

/// A lock that lies out of a variable's bounds is found to be uninitialised, so only the heap is looked at.
void expect_not_freed(LockRef lock, Call call) {
    if (!check::is_sound(&lock.state, sizeof(lock.state))) {
        check::use(&lock.state, call);
    }
}

/// Follows each switch point.
void inspect(LockRef lock, Call call) {
    expect_not_freed(lock, call);
    if (!check::is_initialised(lock.map)) {
        adopt_uninitialised(lock, call);
    }
    if (schedule_history() != nullptr) {
        check::name_lock(&lock.state, lock.map);
    }
}

void expect_not_destroyed(LockRef lock, Call call) {
    if (const std::atomic_ref destroyed(lock.state.destroyed);
        destroyed.load(std::memory_order_relaxed) && destroyed.exchange(false) && !check::is_gone(&lock.state)) {
        check::report(Kind::warning,
                      fmt::format("{} calls {}() on {} after mutex_destroy().", engine::current().name.data(),
                                  call.function, check::class_name(lock.map)),
                      call);
    }
}

void approach(LockRef lock, Action action, Call call) {
    engine::switch_point(action, &lock.state, call);
    inspect(lock, call);
}

void approach_to_look(LockRef lock, Action action, Call call) {
    arena::part<LockLooks>();
    approach(lock, action, call);
}

/// Whichever lock they wait for. Its guard nests inside a lock's.
struct WaryWaiters {
    verbsim_waiters waiters{};
};

void set_wary(Waiter& self, bool wary) {
    verbsim_waiters& waiters = arena::part<WaryWaiters>().waiters;
    const Guard guard(waiters.guard);
    wary ? WaiterQueue(waiters).append(self) : WaiterQueue(waiters).remove(self);
}

bool backs_off(Wariness& wariness) {
    // What it thinks depends on what the holders of other locks have done.
    engine::get().depends_on(nullptr);
    const verbsim_resolve resolve = wariness.think(wariness.argument);
    if (resolve == VERBSIM_WAIT_AND_ROUSE) {
        rouse_wary_waiters();
    }
    return wariness.backed_off = resolve == VERBSIM_BACK_OFF;
}

/// False if a signal ended the wait, or the task backed off.
[[gnu::always_inline]] inline bool wait_for(LockRef lock, Guard& guard, Mode mode, Sleep sleep, bool spinning,
                                            Wariness* wariness, Call call) {
    verbsim_lock& state = lock.state;
    const engine::Wait wait{.call = call,
                            .object = &state,
                            .lock = &lock.map,
                            .acquires = true,
                            .breakable = sleep != Sleep::uninterruptible,
                            .shared = mode != Mode::exclusive,
                            .spins = spinning};
    LockWaiter self{{}, mode};
    WaiterQueue queue(state.waiters);
    queue.append(self);
    state.readers_queued += mode == Mode::recursive ? 1 : 0;
    self.task->entering_lock = &lock.map;
    Waiter wary_self;
    if (wariness != nullptr) {
        set_wary(wary_self, true);
    }
    while (!self.granted && (wariness == nullptr || !backs_off(*wariness))) {
        const Woken woken = sleep_once(guard, wait, sleep);
        if (self.granted) {
            break;
        }
        if (mode == Mode::exclusive && first_waiter(state) == &self) {
            self.granted = try_take(state, mode);
            self.overtaken = true;
        }
        if (woken == Woken::by_signal) {
            break;
        }
    }
    if (wariness != nullptr) {
        set_wary(wary_self, false);
    }
    self.task->entering_lock = nullptr;
    state.readers_queued -= mode == Mode::recursive ? 1 : 0;
    queue.remove(self);
    if (!self.granted) {
        admit_waiters(state, spinning);
    }
    return self.granted;
}

bool try_once(LockRef lock, Mode mode, Call call) {
    check::TaskState& task = check::state_of(engine::current());
    {
        const Guard guard(lock.state.waiters.guard);
        if (!try_take(lock.state, mode)) {
            task.refused_lock = &lock.map;
            task.refusal = engine::origin_of(call);
            return false;
        }
    }
    task.refused_lock = task.refused_lock == &lock.map ? nullptr : task.refused_lock;
    check::acquire(lock.map, {.mode = mode, .trylock = true}, call);
    if (locks_are_timed) {
        note_lock_taken(lock.map, 0);
    }
    return true;
}

/// A task that keeps failing to get a lock is waiting for its holder.
void after_failed_try(Call call) {
    constexpr engine::Nanoseconds retry_ns = 5000;
    engine::get().relax(retry_ns, call);
}

/// False if it is not locked in that mode.
bool give_up(verbsim_lock& state, Mode mode, bool spinning) {
    const Guard guard(state.waiters.guard);
    if (mode == Mode::exclusive ? state.owner == 0 : state.readers == 0) {
        return false;
    }
    if (mode == Mode::exclusive) {
        state.owner = 0;
    } else {
        --state.readers;
    }
    admit_waiters(state, spinning);
    return true;
}

[[gnu::cold]] void report_wrong_mode(LockRef lock, Mode mode, Call call) {
    const Origin origin = engine::origin_of(call);
    const std::string name = check::class_name(lock.map);
    check::report(
        {.kind = Kind::bad_unlock,
         .summary = fmt::format("{} calls {}() on {}, which is not held for {}.", engine::current().name.data(),
                                call.function, name, mode == Mode::exclusive ? "writing" : "reading"),
         .locks = {name},
         .origin = origin,
         .evidence = {{"It happens here", origin}}});
}

[[gnu::always_inline]] inline bool take_or_wait(LockRef lock, check::Acquisition how, Sleep sleep, bool spinning,
                                                Wariness* wariness, Call call) {
    inspect(lock, call);
    expect_not_destroyed(lock, call);
    check::acquire(lock.map, how, call);
    std::uint64_t waited_since_ns = 0;
    if (Guard guard(lock.state.waiters.guard); !try_take(lock.state, how.mode)) {
        waited_since_ns = locks_are_timed ? lock_clock_ns() : 0;
        // Real threads keep no steps, so only a wait can bring the lock's address into a report.
        check::name_lock(&lock.state, lock.map);
        if (!wait_for(lock, guard, how.mode, sleep, spinning, wariness, call)) {
            check::release(lock.map, call);
            return false;
        }
        expect_not_freed(lock, call);
        check::acquired_after_wait(lock.map);
    }
    if (locks_are_timed) {
        note_lock_taken(lock.map, waited_since_ns);
    }
    return true;
}

}  // namespace

bool inlined::take_in_full(LockRef lock, check::Acquisition how, Sleep sleep, bool spinning, Call call) {
    return take_or_wait(lock, how, sleep, spinning, nullptr, call);
}

bool inlined::drop_in_full(LockRef lock, Mode mode, bool spinning, Call call) {
    inspect(lock, call);
    if (locks_are_timed) {
        note_lock_dropped(lock.map);
    }
    const bool held = check::release(lock.map, call);
    if (!give_up(lock.state, mode, spinning) && held) {
        report_wrong_mode(lock, mode, call);
        give_up(lock.state, mode == Mode::exclusive ? Mode::shared : Mode::exclusive, spinning);
    }
    return held;
}

int inlined::lock_sleeping_in_full(LockRef lock, check::Acquisition how, Sleep sleep, Call call) {
    if (sleep != Sleep::uninterruptible) {
        arena::part<LockLooks>();
    }
    check::might_sleep(call);
    engine::switch_point(Action::lock, &lock.state, call);
    return take(lock, how, check::irq_state_of(engine::current()), sleep, false, call) ? 0 : -EINTR;
}

bool locks_were_looked_at() {
    return arena::part_if_started<LockLooks>() != nullptr;
}

void init_lock(LockRef lock, const char* name, const lock_class_key* key, lockdep_wait_type wait, Call call) {
    check::use(&lock.state, sizeof(lock.state) + sizeof(lock.map), check::Access::write, call);
    check::expect_no_locks_within(&lock.map, sizeof(lock.map), call);
    lock.state = {};
    check::init_lock(lock.map, name, key, wait);
}

int lock_sleeping(LockRef lock, check::Acquisition how, Sleep sleep, Call call) {
    return inlined::lock_sleeping(lock, how, sleep, call);
}

int lock_warily(LockRef lock, check::Acquisition how, Sleep sleep, Wariness wariness, Call call) {
    arena::part<LockLooks>();
    check::might_sleep(call);
    engine::switch_point(Action::lock, &lock.state, call);
    return take_or_wait(lock, how, sleep, false, &wariness, call) ? 0 : wariness.backed_off ? -EDEADLK : -EINTR;
}

void rouse_wary_waiters() {
    verbsim_waiters& waiters = arena::part<WaryWaiters>().waiters;
    const Guard guard(waiters.guard);
    for (Waiter* waiter = WaiterQueue(waiters).first(); waiter != nullptr; waiter = waiter->next) {
        if (waiter->task != &engine::current()) {
            engine::get().wake(*waiter->task);
        }
    }
}

bool try_lock_sleeping(LockRef lock, Mode mode, Call call) {
    approach_to_look(lock, Action::lock, call);
    expect_not_destroyed(lock, call);
    if (try_once(lock, mode, call)) {
        return true;
    }
    after_failed_try(call);
    return false;
}

void unlock_sleeping(LockRef lock, Mode mode, Call call) {
    inlined::unlock_sleeping(lock, mode, call);
}

void downgrade(LockRef lock, Call call) {
    approach(lock, Action::unlock, call);
    if (check::validates_locks() && check::holds(lock.map, true)) {
        report_wrong_mode(lock, Mode::exclusive, call);
        return;
    }
    check::downgrade(lock.map, call);
    const Guard guard(lock.state.waiters.guard);
    if (lock.state.owner == engine::current().id) {
        lock.state.owner = 0;
        lock.state.readers = 1;
        admit_waiters(lock.state, false);
    }
}

void lock_for_another(LockRef lock, Call call) {
    check::might_sleep(call);
    approach(lock, Action::write, call);
    Guard guard(lock.state.waiters.guard);
    if (!try_take(lock.state, Mode::shared)) {
        wait_for(lock, guard, Mode::shared, Sleep::uninterruptible, false, nullptr, call);
    }
}

void unlock_for_another(LockRef lock, Call call) {
    approach(lock, Action::write, call);
    if (!give_up(lock.state, Mode::shared, false)) {
        report_wrong_mode(lock, Mode::shared, call);
    }
}

unsigned long lock_spinning(LockRef lock, check::Acquisition how, Mask mask, Call call) {
    return inlined::lock_spinning(lock, how, mask, call);
}

bool try_lock_spinning(LockRef lock, Mode mode, Mask mask, unsigned long& flags, Call call) {
    approach_to_look(lock, Action::lock, call);
    flags = inlined::apply(mask, call);
    if (try_once(lock, mode, call)) {
        return true;
    }
    inlined::lift(mask, flags, call);
    after_failed_try(call);
    return false;
}

void unlock_spinning(LockRef lock, Mode mode, Mask mask, unsigned long flags, Call call) {
    inlined::unlock_spinning(lock, mode, mask, flags, call);
}

bool is_locked(LockRef lock, Call call) {
    approach_to_look(lock, Action::read, call);
    const Guard guard(lock.state.waiters.guard);
    return lock.state.owner != 0 || lock.state.readers != 0;
}

bool is_contended(LockRef lock, Call call) {
    approach_to_look(lock, Action::read, call);
    const Guard guard(lock.state.waiters.guard);
    return lock.state.waiters.first != nullptr;
}

}  // namespace verbsim::kernel
