// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/engine/deterministic/cpus.hpp"

#include <algorithm>

namespace verbsim::engine {
namespace {

bool admits(const Task& task, Context handler) {
    if (task.irqs_off || task.context == Context::hardirq) {
        return false;
    }
    return handler == Context::hardirq || !task.in_interrupt();
}

std::uint64_t bit_of(int cpu) {
    return std::uint64_t{1} << cpu;
}

}  // namespace

bool Cpus::can_run(const Fiber& task, std::span<Task* const> hosts) const {
    if (task.context != Context::process && !task.started()) {
        return can_start(task, hosts);
    }
    return task.atomic() || task.party == Party::device ||
           (!all_occupied() && (task.affinity < 0 || tenants_[task.affinity] == nullptr));
}

bool Cpus::can_start(const Fiber& handler, std::span<Task* const> hosts) const {
    if (handler.cpu >= 0) {
        const Fiber* first = *std::find_if(pinned_.begin(), pinned_.end(), [&](const Fiber* other) {
            return other->cpu == handler.cpu && other->context == handler.context;
        });
        if (first != &handler) {
            return false;
        }
    }
    if (const Fiber* host = forced_host(handler)) {
        return admits(*host, handler.context);
    }
    return !all_occupied() || std::any_of(hosts.begin(), hosts.end(),
                                          [&](const Task* task) { return may_host(as_fiber(*task), handler); });
}

int Cpus::usual_cpu(const Fiber& task) const {
    if (task.last_cpu >= 0 && tenants_[task.last_cpu] == nullptr) {
        return task.last_cpu;
    }
    // A CPU with handlers waiting is the last resort: its tenant would hold them up for no reason.
    int chosen = -1;
    for (int cpu = 0; cpu < machine().cpu_count; ++cpu) {
        if (tenants_[cpu] == nullptr) {
            chosen = cpu;
            if (!has_pending(cpu)) {
                break;
            }
        }
    }
    return chosen;
}

std::uint64_t Cpus::alternatives_to(int usual) const {
    const std::uint64_t all = ~std::uint64_t{0} >> (most_cpus - machine().cpu_count);
    const std::uint64_t used = used_ | bit_of(usual);
    const std::uint64_t first_unused = ~used & (used + 1);
    return (used | first_unused) & all & ~leased_ & ~bit_of(usual);
}

void Cpus::occupy(Fiber& task) {
    if (task.party != Party::device && !std::exchange(task.occupies, true)) {
        ++occupied_;
    }
}

void Cpus::lease(Fiber& task, int cpu) {
    tenants_[cpu] = &task;
    leased_ |= bit_of(cpu);
    note_use(cpu);
    task.cpu = cpu;
    task.last_cpu = cpu;
    task.tracked = true;
}

void Cpus::vacate(Fiber& task) {
    occupied_ -= std::exchange(task.occupies, false) ? 1 : 0;
    if (const int cpu = std::exchange(task.cpu, -1); cpu >= 0) {
        tenants_[cpu] = nullptr;
        leased_ &= ~bit_of(cpu);
    }
}

void Cpus::set_affinity(Task& task, int cpu) {
    bound_tasks_ += static_cast<int>(cpu >= 0) - static_cast<int>(task.affinity >= 0);
    task.affinity = cpu;
    if (cpu >= 0) {
        note_use(cpu);
        task.tracked = true;
    }
}

void Cpus::pin(Fiber& handler, int cpu) {
    handler.cpu = cpu;
    pinned_.push_back(&handler);
}

bool Cpus::has_pending(int cpu) const {
    return std::any_of(pinned_.begin(), pinned_.end(), [cpu](const Fiber* handler) { return handler->cpu == cpu; });
}

Fiber* Cpus::forced_host(const Fiber& handler) const {
    const Task* top = handler.cpu < 0 ? nullptr : tenants_[handler.cpu];
    while (top != nullptr && top->interrupted_by != nullptr) {
        top = top->interrupted_by;
    }
    return static_cast<Fiber*>(const_cast<Task*>(top));
}

bool Cpus::may_host(const Fiber& task, const Fiber& handler) {
    return task.started() && task.atomic() && admits(task, handler.context) && task.interrupted_by == nullptr &&
           (task.wait == nullptr || task.wait->spins) && (handler.cpu < 0 || bottom_of(task).cpu < 0);
}

void Cpus::start(Fiber& handler, Fiber* host) {
    const int cpu = std::exchange(handler.cpu, -1);
    handler.host = host;
    if (host != nullptr) {
        host->interrupted_by = &handler;
    } else if (handler.tracked) {
        occupy(handler);
    }
    if (cpu >= 0) {
        pinned_.erase(std::find(pinned_.begin(), pinned_.end(), &handler));
        lease(bottom_of(handler), cpu);
    }
}

}  // namespace verbsim::engine
