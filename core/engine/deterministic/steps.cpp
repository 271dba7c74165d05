// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The way from one step to the next. A switch of fibers spoils the prediction of each return that follows it, so all
// of this is inlined into the few functions that tasks call.
#include <algorithm>

#include "core/base/history.hpp"
#include "core/engine/deterministic/context.hpp"
#include "core/engine/deterministic/engine.hpp"
#include "core/engine/deterministic/state.hpp"

namespace verbsim::engine {
namespace {

/// verbsim's own code may need this much under a module's frames.
constexpr std::ptrdiff_t stack_reserve_bytes = 32 << 10;
/// A task that takes more steps than this between two calls of `relax` is not spinning.
constexpr std::uint32_t spin_gap_steps = 64;

/// A polling loop sleeps right after it has looked at something, or at the time. And an exit function has no tasks to
/// put in order: it sleeps in the hope that they have ended.
Clock::Purpose purpose_of(const Wait& wait, const Fiber& task, const RunState& state) {
    if (wait.object != nullptr) {
        return Clock::Purpose::timeout;
    }
    const bool has_looked = (only_reads(task.step) && task.step.object != nullptr) ||
                            (task.relaxed != 0 && task.steps_since_relax == 0) || task.daemon;
    return has_looked || (state.init_is_over && &task == state.first_task) ? Clock::Purpose::timer
                                                                           : Clock::Purpose::lone_sleep;
}

[[gnu::noinline]] void mark_wait(History& history, const Wait& wait, const Origin& origin) {
    history.add_mark(wait.acquires
                         ? History::Mark{History::Mark::Type::waits_to_take, origin, wait.lock}
                         : History::Mark{History::Mark::Type::waits, origin, wait.object, wait.idle ? "" : wait.what});
}

}  // namespace

[[gnu::always_inline]] inline void DeterministicEngine::note_pick(const Task& chosen, std::size_t offered) {
    if (!result_.had_choice) [[unlikely]] {
        result_.had_choice = offered > 1;
    }
    result_.picks.push_back(chosen.id);
}

[[gnu::always_inline]] inline Task* DeterministicEngine::follow_strategy(std::span<Task* const> tasks,
                                                                         Fiber* previous) {
    const bool relaxing = previous != nullptr && previous->relaxed != 0 && previous->steps_since_relax == 0;
    Task* chosen = strategy_->pick({tasks, previous, relaxing ? previous->relaxed : 0});
    if (chosen == nullptr) [[unlikely]] {
        halt();
    }
    if (previous != nullptr) {
        result_.preemptions += static_cast<unsigned>(chosen != previous);
    }
    note_pick(*chosen, tasks.size());
    return chosen;
}

Task* DeterministicEngine::ask_strategy(std::span<Task* const> tasks, Fiber* previous) {
    if (previous != nullptr && (previous->ready_index == Fiber::nowhere || state_.loops.repeats(*previous) ||
                                !state_.has_cpu_for(*previous))) {
        previous = nullptr;
    }
    return follow_strategy(tasks, previous);
}

void DeterministicEngine::observe_step(Fiber& self) {
    if (options_.trace_order) {
        observer_.on_step(self);
    }
    if (schedule_history() != nullptr) {
        // Stacks cost more than steps, so a long run keeps those of its first steps, and of the loops that it may end
        // in.
        constexpr std::uint64_t steps_with_stacks = 10 * History::most_events;
        const bool with_stack = steps() < steps_with_stacks || state_.loops.stale_steps() != 0;
        self.origin = with_stack ? origin_of(self.step.call) : Origin{self.step.call, 0, self.id, steps()};
        machine().history->add({self.origin, self.step.object});
    }
}

[[gnu::always_inline]] inline void DeterministicEngine::begin_step(Fiber& self) {
    constexpr Nanoseconds step_ns = 100;
    detail::step_count.store(steps() + 1, std::memory_order_relaxed);
    state_.clock.pass(step_ns);
    result_.digest = result_.digest * 0x0100'0193U + (self.step.call.site ^ self.id);
    if (observed_) [[unlikely]] {
        observe_step(self);
    }
}

[[gnu::always_inline]] inline void DeterministicEngine::yield(Fiber& self, Action action, Standing standing) {
    RunState& state = state_;
    if (static_cast<std::byte*>(__builtin_frame_address(0)) - self.stack.data() < stack_reserve_bytes) [[unlikely]] {
        fail_here(Fault::Cause::stack_overflow);
    }
    if (const std::uint32_t accesses = std::exchange(self.accesses, 0); accesses >= accesses_per_step) [[unlikely]] {
        state_.extra_steps += accesses / accesses_per_step;
    }
    Fiber* next = &self;
    if (!state.loops.on_step(self, action) || steps() >= state.plain_until_step ||
        (state.clock.has_alarm() && (state.clock.alarm_races() || any_alarm_matters_)) ||
        (standing == Standing::parked && state.ready.empty())) [[unlikely]] {
        next = &next_task(&self);
    } else if (standing == Standing::going_on) {
        note_pick(self, state.ready.size());
    } else {
        next = &as_fiber(*follow_strategy(state.ready, standing == Standing::ready ? &self : nullptr));
    }
    if (next != &self) {
        void* context = next->saved_context != nullptr ? next->saved_context : context_of(*next);
        detail::current_task = next;
        switch_context(&self.saved_context, context, next->stack);
    }
    // The switch keeps no register. Looking these up again spares all that came before it from keeping them in memory.
    static_cast<DeterministicEngine&>(get()).begin_step(as_fiber(current()));
}

void fiber_main() {
    auto& engine = static_cast<DeterministicEngine&>(get());
    Fiber& self = as_fiber(current());
    engine.begin_step(self);
    self.body(self.argument);
    engine.exit_task();
}

void detail::switch_point_on_fiber(Action action, const void* object, Call call) {
    auto& engine = static_cast<DeterministicEngine&>(get());
    Fiber& self = as_fiber(current());
    const bool goes_on = action == Action::unlock && engine.strategy_->fuses_unlocks &&
                         self.step.action == Action::lock && self.step.object == object &&
                         (self.irqs_off || !self.atomic());
    self.step = {action, object, call};
    if (self.relaxed != 0 && ++self.steps_since_relax > spin_gap_steps) [[unlikely]] {
        self.relaxed = 0;
    }
    using Standing = DeterministicEngine::Standing;
    engine.yield(self, action, goes_on ? Standing::going_on : Standing::ready);
}

void DeterministicEngine::relax(Nanoseconds cost, Call call) {
    Fiber& self = as_fiber(current());
    ++self.relaxed;
    self.steps_since_relax = 0;
    if (self.starts_to_poll_clock()) {
        state_.plain_until_step = 0;
    }
    if (std::all_of(state_.ready.begin(), state_.ready.end(), [this](const Task* task) {
            return as_fiber(*task).relaxed >= spin_count || !state_.has_cpu_for(as_fiber(*task));
        })) {
        result_.timed_out_early |= state_.hold != RunState::Hold::none;
        state_.clock.pass(cost);
        state_.clock.note_idle();
    }
    self.step = {Action::pause, nullptr, call};
    yield(self, Action::pause, Standing::ready);
}

bool DeterministicEngine::park(const Wait& wait, Nanoseconds deadline) {
    Fiber& self = as_fiber(current());
    const bool is_users = deadline != never && machine().owner_of(wait.call.site) == Owner::user;
    const Clock::Purpose purpose = is_users ? purpose_of(wait, self, state_) : Clock::Purpose::timer;
    self.step = {wait.object != nullptr ? Action::lock : Action::pause, wait.object, wait.call};
    self.wait = &wait;
    self.timed = deadline != never;
    self.timed_out = false;
    self.set_distant_alarm = false;
    self.origin = origin_of(wait.call);
    if (History* history = schedule_history()) [[unlikely]] {
        mark_wait(*history, wait, self.origin);
    }
    self.waits_again = std::exchange(self.last_wait_site, wait.call.site) == wait.call.site && self.timed && !is_users;
    if (!self.waits_again) {
        self.waiting_since = now();
        self.rested_step = steps();
        state_.user_active_at = self.party == Party::user ? now() : state_.user_active_at;
    }
    if (self.timed) {
        const auto expire = [](void* argument) {
            auto& task = *static_cast<Fiber*>(argument);
            task.timed_out = true;
            get().wake(task);
        };
        self.timeout = state_.clock.set(deadline, {expire, &self, is_users ? Party::user : helper_party(), purpose});
    } else if (wait.lock != nullptr || wait.blockers != nullptr) {
        state_.deadlock_possible = true;
    }
    remove_from(state_.ready, self, &Fiber::ready_index);
    yield(self, self.step.action, Standing::parked);
    return !self.timed_out;
}

void DeterministicEngine::wake(Task& task) {
    if (options_.trace_order) [[unlikely]] {
        observer_.on_handover(detail::current_task, task);
    }
    if (task.wait == nullptr) {
        return;
    }
    task.wait = nullptr;
    if (std::exchange(task.timed, false)) {
        state_.clock.cancel(as_fiber(task).timeout);
    }
    state_.update_readiness(as_fiber(task));
}

}  // namespace verbsim::engine
