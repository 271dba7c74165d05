// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// On which CPU tasks and handlers run, and who is atomic.
#include <algorithm>
#include <bit>

#include "core/engine/deterministic/engine.hpp"
#include "core/engine/deterministic/state.hpp"

namespace verbsim::engine {
namespace {

/// A handler chooses among this many hosts.
constexpr std::size_t most_hosts = 256;

int nth_cpu(std::uint64_t cpus, std::uint32_t position) {
    for (; position != 0; --position) {
        cpus &= cpus - 1;
    }
    return std::countr_zero(cpus);
}

}  // namespace

void DeterministicEngine::trace_as(Task& task, Action action, const void* object) {
    if (options_.trace_order) {
        const Step step = std::exchange(task.step, {action, object, task.step.call});
        observer_.on_step(task);
        task.step = step;
    }
}

void DeterministicEngine::place(Fiber& task, int cpu) {
    if (task.context == Context::process) {
        state_.cpus.set_affinity(task, cpu);
    } else if (const int number = cpu == this_cpu && in_task() ? this->cpu() : cpu; number >= 0) {
        state_.cpus.pin(task, number);
    }
    state_.plain_until_step = 0;
}

void DeterministicEngine::bind(Task& task, int cpu) {
    state_.cpus.set_affinity(task, cpu);
    state_.plain_until_step = 0;
}

void DeterministicEngine::land(Fiber& handler) {
    Cpus& cpus = state_.cpus;
    Fiber* host = cpus.forced_host(handler);
    if (host == nullptr) {
        candidates_.assign(cpus.all_occupied() ? 0 : 1, nullptr);
        for (Task* task : state_.possibly_atomic()) {
            if (Cpus::may_host(as_fiber(*task), handler) && candidates_.size() < most_hosts) {
                candidates_.push_back(task);
            }
        }
        host = static_cast<Fiber*>(candidates_[choose(static_cast<std::uint32_t>(candidates_.size()))]);
    }
    cpus.start(handler, host);
    state_.plain_until_step = 0;
    if (host != nullptr) {
        state_.update_readiness(*host);
    }
}

int DeterministicEngine::fixed_cpu() {
    const Fiber& bottom = Cpus::bottom_of(as_fiber(current()));
    return bottom.cpu >= 0 ? bottom.cpu : std::max(bottom.affinity, any_cpu);
}

int DeterministicEngine::cpu() {
    Fiber& self = as_fiber(current());
    int number = fixed_cpu();
    if (number < 0) {
        number = choose_cpu(Cpus::bottom_of(self));
    } else if (options_.trace_order && (self.irqs_off || self.in_interrupt())) {
        // A task and the handlers on top of it keep each other out by their masks, and not by the lease.
        trace_as(self, Action::read, state_.cpus.object_of(number));
    }
    if (options_.trace_order && self.host != nullptr) {
        observer_.on_handover(self.host, self);
    }
    return number;
}

int DeterministicEngine::choose_cpu(Fiber& task) {
    Cpus& cpus = state_.cpus;
    depends_on(&cpus);
    int number = cpus.usual_cpu(task);
    if (number < 0) {
        // Only a device runs while all CPUs are taken.
        return 0;
    }
    const std::uint64_t others = cpus.alternatives_to(number);
    if (const std::uint32_t move = deviate(Deviation::Kind::migration, 1 + std::popcount(others)); move != 0) {
        number = nth_cpu(others, move - 1);
    }
    cpus.note_use(number);
    task.last_cpu = number;
    if (task.affinity == some_cpu) {
        bind(task, number);
    }
    if (task.atomic()) {
        lease(task, number);
    }
    return number;
}

void DeterministicEngine::lease(Fiber& task, int cpu) {
    state_.cpus.lease(task, cpu);
    trace_as(current(), Action::read, state_.cpus.object_of(cpu));
    if (state_.cpus.restrict_tasks()) {
        state_.plain_until_step = 0;
    }
}

void DeterministicEngine::track(Task& task) {
    task.tracked = true;
    Fiber& fiber = as_fiber(task);
    if (task.atomic()) {
        add_to(state_.atomic_tasks, fiber, &Fiber::atomic_index);
        if (fiber.started() && fiber.host == nullptr) {
            state_.cpus.occupy(fiber);
        }
    }
}

void DeterministicEngine::enter_atomic(Task& task) {
    Fiber& self = as_fiber(task);
    if (state_.crowded) {
        add_to(state_.atomic_tasks, self, &Fiber::atomic_index);
        state_.cpus.occupy(self);
        if (state_.cpus.all_occupied()) {
            state_.plain_until_step = 0;
        }
    }
    if (task.affinity >= 0) {
        depends_on(&state_.cpus);
        lease(self, task.affinity);
    }
}

void DeterministicEngine::leave_atomic(Task& task) {
    Fiber& self = as_fiber(task);
    task.tracked = state_.crowded || task.affinity >= 0;
    if (self.atomic_index != Fiber::nowhere) {
        remove_from(state_.atomic_tasks, self, &Fiber::atomic_index);
    }
    if (const int cpu = Cpus::bottom_of(self).cpu; cpu >= 0) {
        depends_on(&state_.cpus);
        trace_as(task, Action::unlock, state_.cpus.object_of(cpu));
    }
    state_.cpus.vacate(self);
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
    for (Task* task : state_.possibly_atomic()) {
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
    // What the waiter does next comes after all atomic sections so far.
    trace_as(*period.waiter, Action::sweep, nullptr);
}

}  // namespace verbsim::engine
