// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/// RCU as in a kernel without preemptible RCU: a reader is any atomic section, and the engine knows when those end.
#include "core/kernel/deferred/rcu.hpp"

#include <algorithm>
#include <optional>

#include "core/base/export.hpp"
#include "core/check/lockdep.hpp"
#include "core/check/memory.hpp"
#include "core/kernel/deferred/watchers.hpp"
#include "core/kernel/masks.hpp"

namespace verbsim::kernel {
namespace {

using engine::Action;

/// A softirq that invokes callbacks.
struct Invoker {
    const engine::Task* task = nullptr;
    /// While it is in a callback: that one's place among all that were ever added, and the task that queued it.
    std::optional<std::uint64_t> number;
    std::uint32_t queued_by = 0;
};

struct Rcu {
    unsigned guard = 0;
    /// Grace periods are numbered as they begin. One that ends vouches for all that began before it.
    unsigned long begun = 0;
    unsigned long ended = 0;

    RcuCallbacks callbacks;
    /// How many of the callbacks ever added have had their grace period.
    std::uint64_t ripe = 0;
    /// How many have been taken from the list.
    std::uint64_t started = 0;
    /// The task that waits for grace periods on the callbacks' behalf.
    const engine::Task* waiter = nullptr;
    /// Linux runs a callback on the CPU that queued it, so those of two tasks can run at once.
    std::array<Invoker, 2> invokers{};
    Watchers barriers;

    [[nodiscard]] bool may_start() const {
        return started < ripe && std::none_of(invokers.begin(), invokers.end(), [this](const Invoker& invoker) {
                   return invoker.number && invoker.queued_by == callbacks.next().task;
               });
    }

    [[nodiscard]] bool has_finished(std::uint64_t count) const {
        return started >= count && std::none_of(invokers.begin(), invokers.end(), [count](const Invoker& invoker) {
                   return invoker.number && *invoker.number < count;
               });
    }

    /// Null if there is none.
    [[nodiscard]] const engine::Task* any_invoker() const {
        return invokers[0].task != nullptr ? invokers[0].task : invokers[1].task;
    }
};

Rcu& rcu() {
    return arena::part<Rcu>();
}

check::RcuMaps& maps() {
    return arena::part<check::RcuMaps>();
}

constexpr check::Acquisition as_reader{.mode = check::Mode::recursive, .validate = false};

[[gnu::noinline]] void enter_checked_reader(lockdep_map check::RcuMaps::*flavour, Call call) {
    engine::switch_point(Action::read, &rcu(), call);
    disable_preemption();
    check::acquire(maps().*flavour, as_reader, call);
}

[[gnu::noinline]] void leave_checked_reader(lockdep_map check::RcuMaps::*flavour, Call call) {
    engine::switch_point(Action::unlock, &rcu(), call);
    if (check::release(maps().*flavour, call)) {
        enable_preemption(call);
    }
}

[[gnu::always_inline]] inline void enter_reader(lockdep_map check::RcuMaps::*flavour, Call call) {
    if (check::validates_locks()) {
        enter_checked_reader(flavour, call);
        return;
    }
    engine::switch_point(Action::read, nullptr, call);
    ++inlined::about_to_mask().preempt_depth;
}

[[gnu::always_inline]] inline void leave_reader(lockdep_map check::RcuMaps::*flavour, Call call) {
    if (check::validates_locks()) {
        leave_checked_reader(flavour, call);
    } else {
        inlined::enable_preemption(call);
    }
}

/// Follows a switch point on the part.
void pass_grace_period(Guard& guard, Call call) {
    Rcu& state = rcu();
    const unsigned long number = ++state.begun;
    guard.unlock();
    engine::get().wait_for_grace_period(
        {.call = call, .object = &state, .what = "an RCU grace period", .lock = &maps().normal});
    guard.lock();
    state.ended = std::max(state.ended, number);
}

void synchronize(Call call) {
    if (in_rcu_reader()) {
        check::suspicious_rcu("This waits for an RCU grace period inside an RCU read-side critical section.", call);
    }
    check::might_sleep(call);
    engine::switch_point(Action::write, &rcu(), call);
    Guard guard(rcu().guard);
    pass_grace_period(guard, call);
}

void invoke_callbacks(void* invoker);

void start_invoker(Invoker& invoker) {
    invoker.task = &engine::get().spawn({"rcu", invoke_callbacks, &invoker, engine::Context::softirq});
}

/// Only the user's own functions are worth a second softirq.
bool could_race(const RcuCallbacks::Callback& one, const RcuCallbacks::Callback& other) {
    const auto is_users = [](const RcuCallbacks::Callback& callback) {
        return machine().owner_of(reinterpret_cast<Site>(callback.function)) == Owner::user;
    };
    return one.task != other.task && is_users(one) && is_users(other);
}

void invoke_callbacks(void* invoker) {
    Rcu& state = rcu();
    Invoker& self = *static_cast<Invoker*>(invoker);
    Invoker& other = state.invokers[&self == state.invokers.data() ? 1 : 0];
    Guard guard(state.guard);
    Call call;
    const auto step = [&] {
        guard.unlock();
        engine::switch_point(Action::write, &state, call);
        guard.lock();
    };
    while (state.may_start()) {
        call = state.callbacks.next_call();
        step();
        if (!state.may_start()) {
            break;
        }
        self.number = state.started++;
        self.queued_by = state.callbacks.next().task;
        if (other.task == nullptr && state.started < state.ripe &&
            could_race(state.callbacks.next(), state.callbacks.next_but_one())) {
            start_invoker(other);
        }
        check::acquire(maps().callback, as_reader, call);
        state.callbacks.invoke_next(guard);
        check::release(maps().callback, call);
        step();
        self.number.reset();
        state.callbacks.finish();
        state.barriers.wake_satisfied();
    }
    self.task = nullptr;
}

void ripen_callbacks(void* /*unused*/) {
    Rcu& state = rcu();
    const Call call = caller("rcu_gp_kthread");
    engine::switch_point(Action::write, &state, call);
    Guard guard(state.guard);
    while (state.ripe < state.callbacks.added()) {
        const std::uint64_t covered = state.callbacks.added();
        pass_grace_period(guard, call);
        state.ripe = covered;
        if (state.any_invoker() == nullptr) {
            start_invoker(state.invokers[0]);
        }
    }
    state.waiter = nullptr;
}

/// Returns the number of a grace period that has yet to begin.
unsigned long add_callback(const RcuCallbacks::Callback& callback) {
    Rcu& state = rcu();
    engine::switch_point(Action::write, &state, callback.call);
    Guard guard(state.guard);
    state.callbacks.give_way(guard, callback.call,
                             [&] { return state.any_invoker() != nullptr ? state.any_invoker() : state.waiter; });
    const bool usable = callback.head == nullptr || check::use(callback.head, callback.call);
    if (usable && state.callbacks.add(callback) && state.waiter == nullptr) {
        state.waiter = &engine::get().spawn({"rcu_sched", ripen_callbacks});
    }
    return state.begun + 1;
}

bool has_ended(unsigned long number, Call call) {
    engine::switch_point(Action::read, &rcu(), call);
    const Guard guard(rcu().guard);
    return rcu().ended >= number;
}

}  // namespace

bool in_rcu_reader() {
    return check::is_known_held(maps().normal) || check::is_known_held(maps().bh) || check::is_known_held(maps().sched);
}

void call_after_grace_period(rcu_head* head, rcu_callback_t function, Call call) {
    add_callback({head, function, nullptr, call});
}

void wait_for_rcu_callbacks(Call call) {
    Rcu& state = rcu();
    check::might_sleep(call);
    engine::switch_point(Action::write, &state, call);
    Guard guard(state.guard);
    const std::uint64_t last = state.callbacks.added();
    state.barriers.wait(
        guard, {.call = call, .object = &state, .what = "the queued RCU callbacks to run"},
        [&] { return state.has_finished(last); },
        [&](Blockers& tasks) {
            if (state.ripe < last) {
                tasks.push_back(state.waiter);
            }
            for (const Invoker& invoker : state.invokers) {
                if (invoker.task != nullptr && invoker.number.value_or(0) < last) {
                    tasks.push_back(invoker.task);
                }
            }
        });
}

extern "C" {

void rcu_read_lock() {
    enter_reader(&check::RcuMaps::normal, caller());
}

void rcu_read_unlock() {
    leave_reader(&check::RcuMaps::normal, caller());
}

void rcu_read_lock_sched() {
    enter_reader(&check::RcuMaps::sched, caller());
}

void rcu_read_unlock_sched() {
    leave_reader(&check::RcuMaps::sched, caller());
}

void rcu_read_lock_bh() {
    const Call call = caller();
    engine::switch_point(Action::read, &rcu(), call);
    disable_bottom_halves(call);
    check::acquire(maps().bh, as_reader, call);
}

void rcu_read_unlock_bh() {
    const Call call = caller();
    engine::switch_point(Action::unlock, &rcu(), call);
    if (check::release(maps().bh, call)) {
        enable_bottom_halves(call);
    }
}

int rcu_read_lock_held() {
    return check::holds(maps().normal) ? 1 : 0;
}

int rcu_read_lock_bh_held() {
    return engine::current().in_interrupt() || engine::current().irqs_off ? 1 : 0;
}

int rcu_read_lock_sched_held() {
    return engine::current().atomic() ? 1 : 0;
}

int rcu_read_lock_any_held() {
    return engine::current().atomic() ? 1 : 0;
}

void synchronize_rcu() {
    synchronize(caller());
}

void synchronize_rcu_expedited() {
    synchronize(caller());
}

unsigned long get_state_synchronize_rcu() {
    engine::switch_point(Action::read, &rcu(), caller());
    const Guard guard(rcu().guard);
    return rcu().begun + 1;
}

unsigned long start_poll_synchronize_rcu() {
    return add_callback({.call = caller()});
}

bool poll_state_synchronize_rcu(unsigned long cookie) {
    return has_ended(cookie, caller());
}

void cond_synchronize_rcu(unsigned long cookie) {
    const Call call = caller();
    if (!has_ended(cookie, call)) {
        synchronize(call);
    }
}

void call_rcu(rcu_head* head, rcu_callback_t func) {
    add_callback({head, func, nullptr, caller()});
}

void kvfree_call_rcu(rcu_head* head, void* memory) {
    const Call call = caller("kfree_rcu");
    if (head == nullptr) {
        check::might_sleep(call);
    }
    add_callback({head, nullptr, memory, call});
}

void rcu_barrier() {
    wait_for_rcu_callbacks(caller());
}

}  // extern "C"

VERBSIM_EXPORT(rcu_read_lock);
VERBSIM_EXPORT(rcu_read_unlock);
VERBSIM_EXPORT(rcu_read_lock_sched);
VERBSIM_EXPORT(rcu_read_unlock_sched);
VERBSIM_EXPORT(rcu_read_lock_bh);
VERBSIM_EXPORT(rcu_read_unlock_bh);
VERBSIM_EXPORT(rcu_read_lock_held);
VERBSIM_EXPORT(rcu_read_lock_bh_held);
VERBSIM_EXPORT(rcu_read_lock_sched_held);
VERBSIM_EXPORT(rcu_read_lock_any_held);
VERBSIM_EXPORT(synchronize_rcu);
VERBSIM_EXPORT(synchronize_rcu_expedited);
VERBSIM_EXPORT(get_state_synchronize_rcu);
VERBSIM_EXPORT(start_poll_synchronize_rcu);
VERBSIM_EXPORT(poll_state_synchronize_rcu);
VERBSIM_EXPORT(cond_synchronize_rcu);
VERBSIM_EXPORT(call_rcu);
VERBSIM_EXPORT(kvfree_call_rcu);
VERBSIM_EXPORT(rcu_barrier);

}  // namespace verbsim::kernel
