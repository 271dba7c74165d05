// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/engine/deterministic/engine.hpp"

#include <algorithm>
#include <cstdlib>

#include "core/base/history.hpp"
#include "core/engine/deterministic/context.hpp"
#include "core/engine/deterministic/cpus.hpp"
#include "core/engine/deterministic/state.hpp"

namespace verbsim::engine {
namespace {

/// A handler looks for a host among this many tasks.
constexpr std::size_t most_hosts = 256;

/// Orders what `task` does next after the atomic sections so far, as the end of a grace period does, or getting a CPU
/// on which they may have run. It is no switch point.
void follow_atomic_sections(Observer& observer, Task& task) {
    const Step step = std::exchange(task.step, {Action::sweep, nullptr, task.step.call});
    observer.on_step(task);
    task.step = step;
}

}  // namespace

Decisions RunResult::decisions() const {
    Decisions made{{}, numbers};
    for (const std::uint32_t task : picks) {
        if (made.turns.empty() || made.turns.back().task != task) {
            made.turns.push_back({task, 0});
        }
        ++made.turns.back().steps;
    }
    return made;
}

DeterministicEngine::DeterministicEngine(Observer& observer)
    : observer_(observer), state_(arena::part<RunState>()), traps_(*this, Traps::Watchdog::on) {
    detail::active_engine = this;
}

DeterministicEngine::~DeterministicEngine() {
    detail::active_engine = nullptr;
}

const RunResult& DeterministicEngine::run(const Spawn& first, Strategy& strategy, const RunOptions& options) {
    strategy_ = &strategy;
    options_ = options;
    ++runs_;
    observed_ = options.trace_order || schedule_history() != nullptr;
    result_.picks.clear();
    result_.numbers.clear();
    result_ = {.picks = std::move(result_.picks), .numbers = std::move(result_.numbers)};
    detail::step_count.store(0, std::memory_order_relaxed);
    stacks_.reset();
    state_.own_choices = Random(mix(options.seed, 1));
    state_.entropy = Random(mix(options.seed, 2));
    // An earlier run may have made the machine's state. Time goes on from there; what counts a run's own steps and
    // tasks does not.
    state_.last_task_id = options.boot ? state_.last_task_id : state_.last_resident_id;
    state_.extra_steps = 0;
    state_.next_health_check_step = 0;
    state_.plain_until_step = 0;
    state_.early_alarms = 0;
    state_.clock.note_idle();

    Fiber& task = as_fiber(spawn(first));
    state_.first_task = &task;
    void* context = context_of(task);
    detail::current_task = &task;
    switch_context(&host_context_, context, task.stack);
    result_.steps = steps();
    if (trap_) {
        observer_.on_fault(diagnose(*std::exchange(trap_, std::nullopt), *trapped_task_), *trapped_task_);
    }
    if (options.boot) {
        end_boot();
    }
    return result_;
}

void DeterministicEngine::end_boot() {
    stacks_.save(tasks());
    state_.last_resident_id = 0;
    for (Task* task : tasks()) {
        state_.last_resident_id = std::max(state_.last_resident_id, task->id);
        task->first_step = 0;
        task->priority = 0;
        task->origin.task = task->id;
        task->origin.step = 0;
    }
    observer_.on_booted();
}

void DeterministicEngine::halt() {
    detail::current_task = nullptr;
    switch_context(nullptr, host_context_, {});
    std::abort();
}

std::uint64_t DeterministicEngine::heartbeat() const {
    return mix(mix(runs_, steps()), current().accesses);
}

/// The fault is reported back on the host's stack, with the task's own still intact.
void DeterministicEngine::on_trap(const Trap& trap) {
    trap_ = trap;
    result_.spun = trap.cause == Fault::Cause::watchdog;
    trapped_task_ = &current();
    halt();
}

void DeterministicEngine::fail_here(Fault::Cause cause) {
    on_trap({cause, 0, 0, __builtin_frame_address(0), nullptr});
}

bool DeterministicEngine::others_are_busy() {
    return std::any_of(state_.live.begin(), state_.live.end(), [](const Task* task) {
        return task != &current() && !is_standing_by(task->wait, task->timed, task->daemon);
    });
}

void DeterministicEngine::visit_others(const std::function<void(const Task&)>& visit) {
    for (const Task* task : state_.live) {
        if (task != &current()) {
            visit(*task);
        }
    }
}

void DeterministicEngine::stall(Stall why) {
    if (!observer_.find_deadlock(tasks())) {
        observer_.on_stall(why, tasks());
    }
    halt();
}

std::span<Task* const> DeterministicEngine::tasks() const {
    return state_.live;
}

Task& DeterministicEngine::spawn(const Spawn& spawn) {
    if (state_.live.size() == most_tasks && in_task()) {
        fail_here(Fault::Cause::too_many_tasks);
    }
    Fiber& task = *new (arena::allocate(sizeof(Fiber))) Fiber;
    prepare(task, spawn, ++state_.last_task_id, steps());
    if (spawn.on_this_cpu && spawn.context != Context::process && in_task()) {
        arena::part<Cpus>().pin(task, as_fiber(current()));
        state_.plain_until_step = 0;
        state_.pinned_handlers += task.cpu >= 0 ? 1 : 0;
    }
    add_to(state_.live, task, &Fiber::live_index);
    if (state_.crowded) {
        track(task);
    } else if (state_.live.size() > most_candidates) {
        state_.crowded = true;
        state_.plain_until_step = 0;
        std::for_each(state_.live.begin(), state_.live.end(), [this](Task* each) { track(*each); });
    }
    state_.update_readiness(task);
    state_.loops.on_progress();
    if (options_.trace_order) {
        observer_.on_handover(detail::current_task, task);
    }
    return task;
}

void DeterministicEngine::exit_task() {
    Fiber& self = as_fiber(current());
    if (self.on_exit != nullptr) {
        self.on_exit(self);
    }
    observer_.on_exit(self);
    if (self.tracked) {
        leave_atomic(self);
    }
    remove_from(state_.ready, self, &Fiber::ready_index);
    remove_from(state_.live, self, &Fiber::live_index);
    if (&self == state_.first_task) {
        stacks_.give_back(self.stack);
        halt();
    }
    if (self.host != nullptr) {
        self.host->interrupted_by = nullptr;
        state_.update_readiness(*self.host);
    }
    state_.loops.on_progress();
    Fiber& next = next_task(nullptr);
    void* context = context_of(next);
    stacks_.give_back(self.stack);
    detail::current_task = &next;
    arena::destroy(&self);
    switch_context(nullptr, context, next.stack);
    std::abort();
}

bool DeterministicEngine::settle(Nanoseconds span, std::uint64_t steps) {
    if (state_.ready.size() > 1 || state_.clock.has_alarm()) {
        state_.settler = &as_fiber(current());
        state_.settle_deadline = now() + span;
        state_.settle_step = this->steps() + steps;
        state_.next_health_check_step = std::min(state_.next_health_check_step, state_.settle_step);
        state_.plain_until_step = 0;
        park({.call = {"settle", 0}, .idle = true}, never);
    }
    return state_.ready.size() > 1 || state_.clock.has_alarm();
}

void* DeterministicEngine::context_of(Fiber& task) {
    if (task.saved_context != nullptr) {
        return task.saved_context;
    }
    if (task.context != Context::process) {
        land(task);
    }
    task.stack = stacks_.take();
    if (task.stack.empty()) {
        fail_here(Fault::Cause::too_many_tasks);
    }
    return make_context(task.stack);
}

void DeterministicEngine::land(Fiber& handler) {
    Cpus& cpus = arena::part<Cpus>();
    Fiber* host = cpus.forced_host(handler);
    if (host == nullptr) {
        candidates_.assign(1, nullptr);
        for (Task* task : tasks().first(std::min(state_.live.size(), most_hosts))) {
            if (Cpus::may_host(as_fiber(*task), handler)) {
                candidates_.push_back(task);
            }
        }
        host = static_cast<Fiber*>(candidates_[choose(static_cast<std::uint32_t>(candidates_.size()))]);
    }
    state_.pinned_handlers -= handler.cpu >= 0 ? 1 : 0;
    cpus.start(handler, host);
    if (host != nullptr) {
        state_.update_readiness(*host);
    }
}

int DeterministicEngine::cpu() {
    Fiber& self = as_fiber(current());
    for (;;) {
        if (const int number = arena::part<Cpus>().cpu_of(self); number >= 0) {
            if (options_.trace_order && self.atomic()) {
                follow_atomic_sections(observer_, self);
            }
            return number;
        }
        state_.waiting_for_cpu.push_back(&self);
        park({.call = self.step.call, .what = "a free CPU"}, never);
        std::erase(state_.waiting_for_cpu, &self);
    }
}

void DeterministicEngine::track(Task& task) {
    task.tracked = true;
    if (task.atomic()) {
        enter_atomic(task);
    }
}

void DeterministicEngine::enter_atomic(Task& task) {
    if (state_.crowded) {
        add_to(state_.atomic_tasks, as_fiber(task), &Fiber::atomic_index);
    }
}

void DeterministicEngine::leave_atomic(Task& task) {
    task.tracked = state_.crowded;
    if (as_fiber(task).atomic_index != Fiber::nowhere) {
        remove_from(state_.atomic_tasks, as_fiber(task), &Fiber::atomic_index);
    }
    if (as_fiber(task).cpu >= 0) {
        arena::part<Cpus>().release(as_fiber(task));
        for (Fiber* waiter : state_.waiting_for_cpu) {
            wake(*waiter);
        }
    }
    for (GracePeriod* period : state_.grace_periods) {
        if (std::erase(period->readers, &task) != 0) {
            wake(*period->waiter);
        }
    }
}

void DeterministicEngine::wait_for_grace_period(const Wait& wait) {
    // Who is a reader depends on every task's masks.
    switch_point(Action::sweep, nullptr, wait.call);
    GracePeriod period{wait, &as_fiber(current())};
    period.blockers = [](const Wait& self, arena::Vector<const Task*>& tasks) {
        const auto& readers = static_cast<const GracePeriod&>(self).readers;
        tasks.insert(tasks.end(), readers.begin(), readers.end());
    };
    for (Task* task : state_.crowded ? state_.atomic_tasks : state_.live) {
        if (task != period.waiter && task->atomic() && as_fiber(*task).started()) {
            task->tracked = true;
            period.readers.push_back(task);
        }
    }
    state_.grace_periods.push_back(&period);
    while (!period.readers.empty()) {
        park(period, never);
    }
    std::erase(state_.grace_periods, &period);
    if (options_.trace_order) {
        follow_atomic_sections(observer_, *period.waiter);
    }
}

Nanoseconds DeterministicEngine::now() {
    return state_.clock.now();
}

AlarmId DeterministicEngine::set_alarm(Nanoseconds deadline, void (*ring)(void*), void* argument) {
    return state_.clock.set(deadline, ring, argument);
}

void DeterministicEngine::cancel_alarm(AlarmId alarm) {
    state_.clock.cancel(alarm);
}

std::uint64_t DeterministicEngine::entropy() {
    note_progress();
    result_.had_choice = true;
    result_.chose_alone = true;
    return state_.entropy.next();
}

void DeterministicEngine::note_progress() {
    state_.loops.on_progress();
}

}  // namespace verbsim::engine
