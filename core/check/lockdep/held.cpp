// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Keeps each task's stack of held locks, and applies the rules as it changes.
#include <fmt/core.h>

#include <algorithm>

#include "core/base/guard.hpp"
#include "core/base/history.hpp"
#include "core/base/random.hpp"
#include "core/check/lockdep/classes.hpp"
#include "core/check/lockdep/explain.hpp"
#include "core/check/lockdep/rules.hpp"
#include "core/check/report.hpp"

extern "C" const lock_class_key __lockdep_no_validate__{};  // NOLINT(bugprone-reserved-identifier)

namespace verbsim::check {
namespace {

using engine::Context;
using engine::Task;

unsigned enabled_usages(const Task& task, bool read) {
    if (task.irqs_off) {
        return 0;
    }
    return Usage{Irq::hard, true, read}.bit() | (task.in_interrupt() ? 0 : Usage{Irq::soft, true, read}.bit());
}

unsigned handler_usages(const Task& task, bool read) {
    if (task.context == Context::process) {
        return 0;
    }
    return Usage{task.context == Context::hardirq ? Irq::hard : Irq::soft, false, read}.bit();
}

void mark_if_new(HeldLock& lock, unsigned usages, const Origin& origin) {
    if ((usages & ~std::atomic_ref(lock.lock_class->usages).load(std::memory_order_relaxed)) != 0) {
        mark_usages(lock, usages, origin);
    }
}

void link_and_check(std::span<const HeldLock> under, HeldLock& lock) {
    lock.chain = mix(under.empty() ? 0 : under.back().chain,
                     reinterpret_cast<std::uintptr_t>(lock.lock_class) + static_cast<unsigned>(lock.mode));
    if (!under.empty() && lock.validate && !lock.trylock) {
        check_order(under, lock);
    }
}

/// After a lock in the middle has gone or changed, those above it stand on a new chain.
void relink_from(TaskState& state, std::size_t first) {
    for (std::size_t index = first; index < state.held.size(); ++index) {
        link_and_check(std::span(state.held).first(index), state.held[index]);
    }
}

HeldLock* find_held(TaskState& state, const lockdep_map& map) {
    const auto found =
        std::find_if(state.held.rbegin(), state.held.rend(), [&](const HeldLock& lock) { return lock.map == &map; });
    return found == state.held.rend() ? nullptr : &*found;
}

[[gnu::cold]] void report_unheld(const lockdep_map& map, const char* verb, Call call) {
    const std::string name = class_name(map);
    const Origin origin = engine::origin_of(call);
    Finding finding{
        .kind = Kind::bad_unlock,
        .summary = fmt::format("{} {} {}, which it does not hold.", engine::current().name.data(), verb, name),
        .origin = origin,
        .evidence = {{fmt::format("It calls {}()", call.function), origin}}};
    list_held_locks(finding);
    finding.locks = {name};
    report(std::move(finding));
}

unsigned checked_subclass(unsigned subclass, Call call) {
    if (subclass < subclass_count) {
        return subclass;
    }
    report(Kind::warning, fmt::format("Lock subclass {} is invalid; the last is {}.", subclass, subclass_count - 1),
           call);
    return subclass_count - 1;
}

bool keeps_marks() {
    return machine().history != nullptr && machine().history->keeps_marks;
}

[[gnu::cold]] void leave_mark(History::Mark::Type type, const HeldLock& lock, const Origin& origin) {
    machine().history->add_mark({type, origin, lock.map, name_of(*lock.lock_class), lock.mode != Mode::exclusive});
}

void take(lockdep_map& map, Acquisition how, bool only_waits, Call call) {
    Task& task = engine::current();
    TaskState& state = state_of(task);
    HeldLock lock{
        {&class_of(map, checked_subclass(how.subclass, call)), how.mode, engine::origin_of(call)}, &map, how.nest_lock};
    lock.trylock = how.trylock;
    lock.validate = how.validate && map.key != &__lockdep_no_validate__ && state.validation_suspended == 0;
    if (state.validation_suspended == 0) {
        check_wait_context(state.held, lock);
    }
    if (lock.validate) {
        const bool read = how.mode != Mode::exclusive;
        mark_if_new(lock,
                    (how.trylock ? 0 : handler_usages(task, read)) | (only_waits ? 0 : enabled_usages(task, read)),
                    lock.origin);
    }
    if (how.nest_lock != nullptr && find_held(state, *how.nest_lock) == nullptr) {
        report_unheld(*how.nest_lock, "nests a lock under", call);
    }
    link_and_check(state.held, lock);
    if (!only_waits) {
        state.held.push_back(lock);
        ++task.locks_held;
    }
    if (keeps_marks()) {
        leave_mark(how.trylock || !lock.validate ? History::Mark::Type::tries : History::Mark::Type::asks, lock,
                   lock.origin);
        if (only_waits) {
            leave_mark(History::Mark::Type::releases, lock, lock.origin);
        }
    }
}

}  // namespace

void acquire(lockdep_map& map, Acquisition how, Call call) {
    take(map, how, false, call);
}

void synchronize(lockdep_map& map, Acquisition how, Call call) {
    take(map, how, true, call);
}

void acquired_after_wait(const lockdep_map& map) {
    if (HeldLock* lock = find_held(state_of(engine::current()), map)) {
        lock->origin.step = engine::get().steps();
        if (keeps_marks()) {
            leave_mark(History::Mark::Type::takes_after_wait, *lock, lock->origin);
        }
    }
}

bool release(const lockdep_map& map, Call call) {
    Task& task = engine::current();
    TaskState& state = state_of(task);
    const HeldLock* lock = find_held(state, map);
    if (lock == nullptr) {
        if (state.validation_suspended == 0) {
            report_unheld(map, "releases", call);
        }
        return false;
    }
    --task.locks_held;
    if (keeps_marks()) {
        leave_mark(History::Mark::Type::releases, *lock, engine::origin_of(call));
    }
    if (lock == &state.held.back()) {
        state.held.pop_back();
    } else {
        const auto index = lock - state.held.data();
        state.held.erase(state.held.begin() + index);
        relink_from(state, static_cast<std::size_t>(index));
    }
    return true;
}

void downgrade(const lockdep_map& map, Call call) {
    TaskState& state = state_of(engine::current());
    HeldLock* lock = find_held(state, map);
    if (lock == nullptr) {
        report_unheld(map, "downgrades", call);
        return;
    }
    lock->mode = Mode::shared;
    lock->origin = engine::origin_of(call);
    relink_from(state, static_cast<std::size_t>(lock - state.held.data()));
}

void set_subclass(lockdep_map& map, unsigned subclass, Call call) {
    TaskState& state = state_of(engine::current());
    HeldLock* lock = find_held(state, map);
    if (lock == nullptr) {
        report_unheld(map, "changes the class of", call);
        return;
    }
    lock->lock_class = &look_up_class(map, checked_subclass(subclass, call), false);
    relink_from(state, static_cast<std::size_t>(lock - state.held.data()));
}

void register_class(lockdep_map& map, unsigned subclass, Call call) {
    look_up_class(map, checked_subclass(subclass, call), true);
}

void assume_taken_with_interrupts_on(lockdep_map& map) {
    HeldLock lock{{&class_of(map, 0), Mode::exclusive}};
    mark_if_new(lock, Usage{Irq::hard, true, false}.bit() | Usage{Irq::soft, true, false}.bit(), {});
}

void interrupts_enabled(Call call) {
    Task& task = engine::current();
    if (task.locks_held == 0) {
        return;
    }
    const Origin origin = engine::origin_of(call);
    for (HeldLock& lock : state_of(task).held) {
        if (lock.validate) {
            mark_if_new(lock, enabled_usages(task, lock.mode != Mode::exclusive), origin);
        }
    }
}

bool holds(const lockdep_map& map) {
    return find_held(state_of(engine::current()), map) != nullptr;
}

bool holds(const lockdep_map& map, bool shared) {
    const HeldLock* lock = find_held(state_of(engine::current()), map);
    return lock != nullptr && (lock->mode != Mode::exclusive) == shared;
}

int held_count() {
    return static_cast<int>(engine::current().locks_held);
}

void suspend_validation(int change) {
    state_of(engine::current()).validation_suspended += change;
}

}  // namespace verbsim::check
