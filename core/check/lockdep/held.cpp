// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Keeps each task's stack of held locks, and applies the rules as it changes.
#include <fmt/core.h>

#include <memory>

#include "core/base/history.hpp"
#include "core/check/lockdep/chain_cache.hpp"
#include "core/check/lockdep/classes.hpp"
#include "core/check/lockdep/explain.hpp"
#include "core/check/lockdep/rules.hpp"
#include "core/check/report.hpp"

extern "C" const lock_class_key __lockdep_no_validate__{};  // NOLINT(bugprone-reserved-identifier)
extern "C" const lock_class_key __lockdep_no_track__{};     // NOLINT(bugprone-reserved-identifier)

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

bool link_and_check(std::span<const HeldLock> under, HeldLock& lock) {
    // As in Linux, a lock that nests right on one of its class is only one more hold of that.
    if (lock.nest_lock != nullptr && !under.empty() && under.back().lock_class == lock.lock_class) {
        lock.chain = under.back().chain;
        return true;
    }
    const std::uint64_t below = (under.empty() ? 0 : under.back().chain) + (lock.in_order ? 1 : 0);
    lock.chain = extend_chain(below, *lock.lock_class, lock.mode);
    return under.empty() || !lock.validate || lock.trylock || check_order(under, lock);
}

/// After a lock in the middle has gone or changed, those above it stand on a new chain.
void relink_from(TaskState& state, HeldLock* first) {
    for (HeldLock* lock = first; lock != state.held.end(); ++lock) {
        link_and_check({state.held.begin(), lock}, *lock);
    }
}

HeldLock* find_held(TaskState& state, const lockdep_map& map) {
    for (HeldLock* lock = state.held.end(); lock != state.held.begin();) {
        if ((--lock)->map == &map) {
            return lock;
        }
    }
    return nullptr;
}

[[gnu::cold]] void report_unheld(const lockdep_map& map, const char* verb, Call call) {
    if (!checks_are_on) {
        return;
    }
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

/// Linux's lockdep gives up when a task holds MAX_LOCK_DEPTH, which is one more.
constexpr unsigned most_held_locks = 47;

/// Locks that nest under one other lock count as one.
[[gnu::cold]] void check_depth(const TaskState& state, HeldLock& lock, Call call) {
    const auto counts = [](const HeldLock& held) { return held.nest_lock == nullptr; };
    if (std::count_if(state.held.begin(), state.held.end(), counts) == most_held_locks) {
        const Origin origin = engine::origin_of(call);
        lock.finding = report({.kind = Kind::warning,
                               .summary = fmt::format("{} holds {} locks at once, which turns Linux's lockdep off.",
                                                      engine::current().name.data(), most_held_locks + 1),
                               .origin = origin,
                               .evidence = {{"It happens here", origin}}});
    }
}

bool samples_stacks() {
    return machine().history != nullptr && machine().history->scope() == History::Scope::threads;
}

bool keeps_marks() {
    return schedule_history() != nullptr;
}

[[gnu::cold]] void leave_mark(History::Mark::Type type, const HeldLock& lock, const Origin& origin) {
    machine().history->add_mark({type, origin, lock.map, name_of(*lock.lock_class), lock.mode != Mode::exclusive});
}

/// A lock does not cache its subclasses, but the one under it nearly always knows.
LockClass& class_on_top(const HeldLocks& held, lockdep_map& map, unsigned subclass) {
    if (subclass == 0 || held.empty()) {
        return class_of(map, subclass);
    }
    const std::atomic_ref hint(held.back().lock_class->nested);
    LockClass* nested = hint.load(std::memory_order_acquire);
    if (nested == nullptr || nested->key != key_of(map) + subclass || nested->forgotten) {
        nested = &class_of(map, subclass);
        hint.store(nested, std::memory_order_release);
    }
    return *nested;
}

/// A stack costs more than all the rest of a lock. So on real threads, where the first run is the only one, a class
/// that has been taken this often gets one only when it is taken in a new way.
bool has_had_its_stacks(LockClass& lock_class) {
    constexpr unsigned most_stacks = 1000;
    const std::atomic_ref recorded(lock_class.stacks_recorded);
    return !samples_stacks() || recorded.load(std::memory_order_relaxed) >= most_stacks ||
           recorded.fetch_add(1, std::memory_order_relaxed) >= most_stacks;
}

bool is_in_order(std::span<const HeldLock> under, const HeldLock& lock) {
    const Comparison compare = std::atomic_ref(lock.lock_class->comparison).load(std::memory_order_relaxed);
    const auto is_kin = [&](const HeldLock& held) { return held.lock_class == lock.lock_class; };
    if (compare == nullptr || std::none_of(under.begin(), under.end(), is_kin)) {
        return false;
    }
    const bool in_order = std::all_of(under.begin(), under.end(), [&](const HeldLock& held) {
        return !is_kin(held) || compare(held.map, lock.map) < 0;
    });
    // The comparison has had switch points of its own, so the step is no longer one on the lock.
    engine::get().depends_on(nullptr);
    return in_order;
}

void take(lockdep_map& map, Acquisition how, bool only_waits, Call call) {
    if (map.key == &__lockdep_no_track__) {
        return;
    }
    Task& task = engine::current();
    TaskState& state = state_of(task);
    if (!only_waits && !state.held.has_room()) {
        state.held.make_room();
    }
    LockClass& lock_class = class_on_top(state.held, map, checked_subclass(how.subclass, call));
    const bool ordinary = !only_waits && how.nest_lock == nullptr;
    if (ordinary && (machine().history == nullptr || samples_stacks())) {
        if (const std::uint64_t chain = cached_chain(state, lock_class, how, irq_state_of(task)); chain != 0) {
            push_cached(task, state, map, lock_class, chain, how, call);
            return;
        }
    }
    HeldLock lock{{&lock_class, how.mode, engine::origin_of(call)}, &map, how.nest_lock};
    lock.trylock = how.trylock;
    lock.in_order = is_in_order(state.held.all(), lock);
    lock.validate = how.validate && map.key != &__lockdep_no_validate__ && state.validation_suspended == 0;
    if (state.validation_suspended == 0) {
        check_wait_context(state.held.all(), lock);
    }
    if (lock.validate) {
        const bool read = how.mode != Mode::exclusive;
        mark_if_new(lock,
                    (how.trylock ? 0 : handler_usages(task, read)) | (only_waits ? 0 : enabled_usages(task, read)),
                    lock.origin);
    }
    if (how.nest_lock != nullptr && (state.held.empty() || state.held.back().lock_class != &lock_class) &&
        find_held(state, *how.nest_lock) == nullptr) {
        report_unheld(*how.nest_lock, "nests a lock under", call);
    }
    if (task.locks_held >= most_held_locks && how.nest_lock == nullptr && !only_waits) [[unlikely]] {
        check_depth(state, lock, call);
    }
    const bool good = link_and_check(state.held.all(), lock) && lock.finding < 0;
    if (good && ordinary && lock.validate == how.validate && state.validation_suspended == 0 &&
        has_had_its_stacks(lock_class)) {
        const std::uint64_t cache_key = cache_key_of(lock.chain, irq_state_of(task), how);
        slot_for(lock_class, cache_key).store(cache_key, std::memory_order_relaxed);
    }
    if (!only_waits) {
        state.held.push() = lock;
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

void HeldLocks::make_room() {
    const std::span<const HeldLock> old = all();
    const std::size_t capacity = 2 * old.size() + 3;
    HeldLock* storage = arena::Allocator<HeldLock>().allocate(capacity);
    HeldLock* end = std::uninitialized_copy(old.begin(), old.end(), storage);
    release_storage();
    begin_ = storage;
    end_ = end;
    limit_ = storage + capacity;
}

void HeldLocks::release_storage() {
    if (begin_ != nullptr) {
        arena::Allocator<HeldLock>().deallocate(begin_, static_cast<std::size_t>(limit_ - begin_));
    }
}

void acquire(lockdep_map& map, Acquisition how, Call call) {
    if (checks_are_on) {
        take(map, how, false, call);
    }
}

void synchronize(lockdep_map& map, Acquisition how, Call call) {
    if (checks_are_on) {
        take(map, how, true, call);
    }
}

void pin(const lockdep_map& map, int change, Call call) {
    HeldLock* lock = checks_are_on ? find_held(state_of(engine::current()), map) : nullptr;
    if (lock == nullptr) {
        report_unheld(map, change > 0 ? "pins" : "unpins", call);
    } else if (lock->pins + change < 0) {
        report(Kind::warning, fmt::format("This unpins {}, which is not pinned.", class_name(map)), call);
    } else {
        lock->pins += change;
    }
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
    if (!checks_are_on || map.key == &__lockdep_no_track__) {
        return true;
    }
    if (is_latest_lock(task, map) && !keeps_marks()) {
        pop_latest_lock(task);
        return true;
    }
    TaskState& state = state_of(task);
    HeldLock* lock = find_held(state, map);
    if (lock == nullptr) {
        if (state.validation_suspended == 0) {
            report_unheld(map, "releases", call);
        }
        return false;
    }
    if (lock->pins != 0) {
        report(Kind::warning, fmt::format("This releases {}, which is pinned.", name_of(*lock->lock_class)), call);
    }
    --task.locks_held;
    if (keeps_marks()) {
        leave_mark(History::Mark::Type::releases, *lock, engine::origin_of(call));
    }
    state.held.erase(lock, lock + 1);
    relink_from(state, lock);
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
    relink_from(state, lock);
}

void set_subclass(lockdep_map& map, unsigned subclass, Call call) {
    TaskState& state = state_of(engine::current());
    HeldLock* lock = find_held(state, map);
    if (lock == nullptr) {
        report_unheld(map, "changes the class of", call);
        return;
    }
    lock->lock_class = &look_up_class(map, checked_subclass(subclass, call), false);
    relink_from(state, lock);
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
    return !checks_are_on || find_held(state_of(engine::current()), map) != nullptr;
}

bool holds(const lockdep_map& map, bool shared) {
    const HeldLock* lock = find_held(state_of(engine::current()), map);
    return !checks_are_on || (lock != nullptr && (lock->mode != Mode::exclusive) == shared);
}

bool is_known_held(const lockdep_map& map) {
    return checks_are_on && holds(map);
}

int held_count() {
    return static_cast<int>(engine::current().locks_held);
}

void divert_lock_warnings(int* debug_locks) {
    state_of(engine::current()).debug_locks = debug_locks;
}

void forget_held_locks() {
    Task& task = engine::current();
    HeldLocks& held = state_of(task).held;
    held.erase(held.begin(), held.end());
    task.locks_held = 0;
}

void suspend_validation(int change) {
    state_of(engine::current()).validation_suspended += change;
}

}  // namespace verbsim::check
