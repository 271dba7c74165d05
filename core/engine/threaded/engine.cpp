// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/engine/threaded/engine.hpp"

#include <malloc.h>
#include <sched.h>

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "core/base/random.hpp"
#include "core/engine/lockup.hpp"
#include "core/engine/threaded/rcu.hpp"
#include "core/engine/threaded/state.hpp"

namespace verbsim::engine {

using Lock = ThreadedState::Lock;

ThreadedEngine::ThreadedEngine(Observer& observer)
    : observer_(observer), state_(std::make_unique<ThreadedState>()), traps_(*this, Traps::Watchdog::off) {
    detail::active_engine = this;
    state_->steps = 0;
    // Each of malloc's arenas takes 64 MiB of address space, and it would make eight for each CPU.
    mallopt(M_ARENA_MAX, 4);
}

ThreadedEngine::~ThreadedEngine() {
    if (state_->phase == ThreadedState::Phase::paused) {
        end_threads();
    }
    detail::active_engine = nullptr;
}

void ThreadedEngine::relax(Nanoseconds /*cost*/, Call call) {
    ThreadTask& self = as_thread(current());
    if (self.daemon != self.known_daemon) {
        const Lock lock(state_->mutex);
        self.known_daemon = self.daemon;
    }
    self.accesses = 0;
    switch_point(Action::pause, nullptr, call);
    sched_yield();
}

bool ThreadedEngine::park(const Wait& wait, Nanoseconds deadline) {
    ThreadedState& state = *state_;
    ThreadTask& self = as_thread(current());
    ++state.steps;
    if (!wait.spins) {
        touch_watchdog();
    }
    const Origin origin = origin_of(wait.call);
    Lock lock(state.mutex);
    if (!self.permit) {
        self.step = {Action::pause, wait.object, wait.call};
        self.origin = origin;
        self.rested_step = steps();
        self.wait = &wait;
        self.timed = deadline != never;
        self.deadline = deadline;
        --state.running;
        self.woken.wait_until(lock, state.time_point(deadline), [&] { return self.permit || state.halted; });
        self.woken.wait(lock, [&] { return state.phase != ThreadedState::Phase::paused || state.halted; });
        state.running += std::exchange(self.wait, nullptr) != nullptr ? 1 : 0;
        self.deadline = never;
    }
    const bool woken = std::exchange(self.permit, false);
    lock.unlock();
    switch_point(Action::pause, wait.object, wait.call);
    return woken;
}

void ThreadedEngine::wake(Task& task) {
    ThreadTask& target = as_thread(task);
    const Lock lock(state_->mutex);
    target.permit = true;
    if (std::exchange(target.wait, nullptr) != nullptr) {
        ++state_->running;
        target.woken.notify_one();
    }
}

bool ThreadedEngine::others_are_busy() {
    const Lock lock(state_->mutex);
    return std::any_of(state_->live.begin(), state_->live.end(), [](Task* task) {
        return is_waited_for(*task) && !is_standing_by(task->wait, task->timed, as_thread(*task).known_daemon);
    });
}

void ThreadedEngine::visit_others(const std::function<void(const Task&)>& visit) {
    const Lock lock(state_->mutex);
    for (const Task* task : state_->parked_tasks()) {
        visit(*task);
    }
}

void ThreadedEngine::stall(Stall why) {
    {
        const Lock lock(state_->mutex);
        const std::vector<Task*> tasks = state_->parked_tasks();
        if (!state_->halted.exchange(true) && !observer_.find_deadlock(tasks)) {
            observer_.on_stall(why, tasks);
        }
    }
    halt();
}

std::uint32_t ThreadedEngine::choose(std::uint32_t count) {
    return Random(entropy()).below(count);
}

std::uint64_t ThreadedEngine::entropy() {
    return mix(state_->seed, state_->draws++);
}

int ThreadedEngine::fixed_cpu() {
    const ThreadTask& self = as_thread(current());
    return self.cpu >= 0 ? self.cpu : std::max(self.affinity, any_cpu);
}

int ThreadedEngine::cpu() {
    ThreadTask& self = as_thread(current());
    if (self.atomic() && self.cpu < 0) {
        lease_cpu(self);
    }
    const int fixed = fixed_cpu();
    const int number = fixed >= 0 ? fixed : std::countr_one(state_->leased_cpus.load()) % machine().cpu_count;
    if (self.affinity == some_cpu) {
        self.affinity = number;
    }
    return number;
}

void ThreadedEngine::lease_cpu(Task& task) {
    static_assert(most_cpus == 64, "the leases are the bits of one word");
    for (std::uint64_t leased = state_->leased_cpus.load();;) {
        const int wanted = task.affinity >= 0 ? task.affinity : std::countr_one(leased);
        if (wanted >= machine().cpu_count || (leased >> wanted & 1U) != 0) {
            switch_point(Action::pause, nullptr, task.step.call);
            sched_yield();
            leased = state_->leased_cpus.load();
        } else if (state_->leased_cpus.compare_exchange_weak(leased, leased | std::uint64_t{1} << wanted)) {
            as_thread(task).cpu = wanted;
            return;
        }
    }
}

void ThreadedEngine::enter_atomic(Task& task) {
    if (as_thread(task).needs_cpu()) {
        lease_cpu(task);
    }
    rcu::enter_atomic(task);
}

void ThreadedEngine::leave_atomic(Task& task) {
    if (ThreadTask& self = as_thread(task); self.cpu >= 0) {
        state_->leased_cpus &= ~(std::uint64_t{1} << std::exchange(self.cpu, -1));
    }
    rcu::leave_atomic(task);
}

void ThreadedEngine::wait_for_grace_period(const Wait& /*wait*/) {
    // An atomic caller has been reported already, and must not wait for itself.
    Task& self = current();
    touch_watchdog();
    leave_atomic(self);
    rcu::synchronize();
    if (self.atomic()) {
        enter_atomic(self);
    }
}

}  // namespace verbsim::engine
