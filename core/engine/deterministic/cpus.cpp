// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/engine/deterministic/cpus.hpp"

#include <algorithm>

namespace verbsim::engine {
namespace {

template <class SomeFiber>
SomeFiber& bottom_of(SomeFiber& task) {
    SomeFiber* bottom = &task;
    while (bottom->host != nullptr) {
        bottom = bottom->host;
    }
    return *bottom;
}

bool admits(const Task& task, Context handler) {
    if (task.irqs_off || task.context == Context::hardirq) {
        return false;
    }
    return handler == Context::hardirq || !task.in_interrupt();
}

}  // namespace

int Cpus::cpu_of(Fiber& task) {
    Fiber& tenant = bottom_of(task);
    if (tenant.cpu >= 0) {
        return tenant.cpu;
    }
    // A CPU with handlers waiting is the last resort: its tenant would hold them up for no reason.
    int chosen = -1;
    for (int cpu = 0; cpu < cpu_count; ++cpu) {
        if (tenants_[cpu] == nullptr) {
            chosen = cpu;
            if (!has_pending(cpu)) {
                break;
            }
        }
    }
    if (chosen >= 0 && tenant.atomic()) {
        lease(tenant, chosen);
    }
    return chosen;
}

void Cpus::lease(Fiber& task, int cpu) {
    tenants_[cpu] = &task;
    task.cpu = cpu;
    task.tracked = true;
}

void Cpus::release(Fiber& task) {
    tenants_[task.cpu] = nullptr;
    task.cpu = -1;
}

void Cpus::pin(Fiber& handler, Fiber& raiser) {
    handler.cpu = cpu_of(raiser);
    if (handler.cpu >= 0) {
        pinned_.push_back(&handler);
    }
}

bool Cpus::has_pending(int cpu) const {
    return std::any_of(pinned_.begin(), pinned_.end(), [cpu](const Fiber* handler) { return handler->cpu == cpu; });
}

bool Cpus::can_start(const Fiber& handler) const {
    if (handler.cpu < 0) {
        return true;
    }
    const Fiber* first = *std::find_if(pinned_.begin(), pinned_.end(), [&](const Fiber* other) {
        return other->cpu == handler.cpu && other->context == handler.context;
    });
    const Fiber* host = forced_host(handler);
    return first == &handler && (host == nullptr || admits(*host, handler.context));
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
    }
    if (cpu >= 0) {
        pinned_.erase(std::find(pinned_.begin(), pinned_.end(), &handler));
        lease(bottom_of(handler), cpu);
    }
}

}  // namespace verbsim::engine
