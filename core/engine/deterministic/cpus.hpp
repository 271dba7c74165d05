// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <array>

#include "core/engine/deterministic/fiber.hpp"

namespace verbsim::engine {

/// Which task has which CPU, and so which tasks can run and where handlers may land.
///
/// An atomic task occupies a CPU, and a handler shares that of the task under it. Any other task can be preempted at
/// once, so it needs only a CPU that nobody occupies: its own, if it is bound to one. Which CPU an unbound task
/// occupies is left open until it asks, or a handler that is tied to a CPU lands on it. It then leases that number for
/// as long as it stays atomic.
class Cpus {
public:
    template <class SomeFiber>
    static SomeFiber& bottom_of(SomeFiber& task) {
        SomeFiber* bottom = &task;
        while (bottom->host != nullptr) {
            bottom = bottom->host;
        }
        return *bottom;
    }

    [[nodiscard]] bool all_occupied() const { return occupied_ >= machine().cpu_count; }
    /// Whether `can_run` may be false for some task.
    [[nodiscard]] bool restrict_tasks() const {
        return !pinned_.empty() || all_occupied() || (leased_ != 0 && bound_tasks_ != 0);
    }
    /// `hosts` has all the atomic tasks.
    [[nodiscard]] bool can_run(const Fiber& task, std::span<Task* const> hosts) const;

    /// Where the task is, if it has not moved since it was last seen; -1 if every CPU is leased.
    [[nodiscard]] int usual_cpu(const Fiber& task) const;
    /// A bit for each CPU that it could have moved to. Of those that no task has been on, only the first is there.
    [[nodiscard]] std::uint64_t alternatives_to(int usual) const;
    void note_use(int cpu) { used_ |= std::uint64_t{1} << cpu; }

    void occupy(Fiber& task);
    void lease(Fiber& task, int cpu);
    /// Undoes both.
    void vacate(Fiber& task);
    void set_affinity(Task& task, int cpu);
    /// What the race detector knows a CPU by.
    [[nodiscard]] const void* object_of(int cpu) const { return &tenants_[cpu]; }

    /// Ties a handler that has not started to a CPU.
    void pin(Fiber& handler, int cpu);
    /// The task on which a pinned handler has to land; null if it is free to land anywhere.
    [[nodiscard]] Fiber* forced_host(const Fiber& handler) const;
    /// Landing on a task that is not atomic is the same as not running that task, so only atomic ones are offered.
    [[nodiscard]] static bool may_host(const Fiber& task, const Fiber& handler);
    /// `host` is null for an idle CPU.
    void start(Fiber& handler, Fiber* host);

private:
    [[nodiscard]] bool has_pending(int cpu) const;
    [[nodiscard]] bool can_start(const Fiber& handler, std::span<Task* const> hosts) const;

    /// Counts only tracked tasks, which all are once they outnumber the CPUs.
    int occupied_ = 0;
    int bound_tasks_ = 0;
    /// A bit for each CPU.
    std::uint64_t leased_ = 0;
    std::uint64_t used_ = 0;
    /// In the order in which they were raised.
    arena::Vector<Fiber*> pinned_;
    std::array<Fiber*, most_cpus> tenants_{};
};

}  // namespace verbsim::engine
