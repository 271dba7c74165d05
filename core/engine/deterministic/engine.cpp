// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/engine/deterministic/engine.hpp"

#include <algorithm>
#include <cstdlib>

#include "core/base/history.hpp"
#include "core/engine/deterministic/context.hpp"
#include "core/engine/deterministic/state.hpp"

namespace verbsim::engine {

Decisions RunResult::decisions() const {
    Decisions made{{}, numbers, deviations};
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
    any_alarm_matters_ = options.race_timeouts || (strategy.deviations & bit_of(Deviation::Kind::timeout)) != 0;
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
    state_.occasions = {};
    state_.user_active_at = now();
    state_.clock.note_idle();

    Fiber& task = as_fiber(spawn(first));
    task.party = options.boot ? Party::resident : Party::user;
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
    if (result_.spun && !traps_.loop_is_frozen()) {
        trap_->cause = Fault::Cause::long_silence;
    }
    trapped_task_ = &current();
    halt();
}

void DeterministicEngine::fail_here(Fault::Cause cause) {
    on_trap({cause, 0, 0, __builtin_frame_address(0), nullptr});
}

bool DeterministicEngine::others_are_busy() {
    return std::any_of(state_.live.begin(), state_.live.end(), [](const Task* task) {
        return is_waited_for(*task) && !is_standing_by(task->wait, task->timed, task->daemon);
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
    if (spawn.cpu != any_cpu) {
        place(task, spawn.cpu);
    }
    add_to(state_.live, task, &Fiber::live_index);
    if (task.party == Party::device) {
        state_.devices.push_back(&task);
    }
    if (state_.crowded) {
        track(task);
    } else if (state_.live.size() > static_cast<std::size_t>(machine().cpu_count)) {
        state_.crowded = true;
        state_.plain_until_step = 0;
        std::for_each(state_.live.begin(), state_.live.end(), [this](Task* each) { track(*each); });
    }
    state_.update_readiness(task);
    if (task.party != Party::resident) {
        state_.loops.on_progress();
    }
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
    if (self.tracked || self.host != nullptr) {
        leave_atomic(self);
        state_.cpus.set_affinity(self, any_cpu);
    }
    observer_.on_exit(self);
    if (self.party == Party::device) {
        std::erase(state_.devices, &self);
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
    if (self.party != Party::resident) {
        state_.loops.on_progress();
    }
    Fiber& next = next_task(nullptr);
    void* context = context_of(next);
    stacks_.give_back(self.stack);
    detail::current_task = &next;
    arena::destroy(&self);
    switch_context(nullptr, context, next.stack);
    std::abort();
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

Nanoseconds DeterministicEngine::now() {
    return state_.clock.now();
}

AlarmId DeterministicEngine::set_alarm(Nanoseconds deadline, void (*ring)(void*), void* argument, Party party) {
    // Linux's watchdogs report a task or a work item that is kept waiting for this long.
    constexpr Nanoseconds longest_starvation_ns = 30'000'000'000;
    if (party == Party::user && deadline > now() + longest_starvation_ns && in_task()) {
        as_fiber(current()).set_distant_alarm = true;
    }
    return state_.clock.set(deadline, {ring, argument, party});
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
    if (!in_task() || current().party != Party::resident) {
        state_.loops.on_progress();
    }
}

void DeterministicEngine::depends_on(const void* object) {
    if (options_.trace_order) {
        strategy_->depends_on(object);
    }
}

}  // namespace verbsim::engine
