// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <memory>

#include "core/engine/driven_engine.hpp"
#include "core/engine/traps.hpp"

namespace verbsim::engine {

struct ThreadedState;

/// Runs each task, handlers too, on a real thread in real time, with liburcu for grace periods. The host decides the
/// schedule, so a run cannot be replayed. A cycle of lock waits is noticed while other tasks run; any other hang, once
/// all of them are parked. A loop is noticed only if it keeps its CPU: see lockup.hpp.
class ThreadedEngine final : public DrivenEngine, Traps::Target {
public:
    /// Needs a Machine.
    explicit ThreadedEngine(Observer& observer);
    ~ThreadedEngine() override;

    /// Runs from the machine's present state until `first` ends or the run cannot go on. The tasks that are left are
    /// dropped at their next switch point, so reset the machine before the next run unless there were none.
    void run(const Spawn& first, std::uint64_t seed);
    /// As `run`, but once `first` has ended and all other tasks are parked, they and the alarms stand still until the
    /// next boot or run. Threads cannot be copied, so a machine that has such tasks has only one run.
    void boot(const Spawn& first);

    /// Whether the run has ended or is ending. From any thread.
    [[nodiscard]] static bool halted() { return detail::threads_halted; }

    bool settle(Nanoseconds span, std::uint64_t steps) override;
    void stay_loaded(bool /*can_unload*/) override { settle(usual_stay_ns, usual_stay_steps); }
    bool others_are_busy() override;
    void visit_others(const std::function<void(const Task&)>& visit) override;
    [[noreturn]] void stall(Stall why) override;

    Task& spawn(const Spawn& spawn) override;
    [[noreturn]] void exit_task() override;
    void relax(Nanoseconds cost, Call call) override;
    bool park(const Wait& wait, Nanoseconds deadline) override;
    void wake(Task& task) override;
    Nanoseconds now() override;
    AlarmId set_alarm(Nanoseconds deadline, void (*ring)(void*), void* argument, Party party) override;
    void cancel_alarm(AlarmId alarm) override;
    std::uint32_t choose(std::uint32_t count) override;
    std::uint32_t deviate(Deviation::Kind /*kind*/, std::uint32_t /*count*/) override { return 0; }
    [[nodiscard]] bool timed_out_early() const override { return false; }
    void depends_on(const void* /*object*/) override {}
    std::uint64_t entropy() override;
    void note_progress() override {}
    int cpu() override;
    int fixed_cpu() override;
    void bind(Task& task, int cpu) override { task.affinity = cpu; }
    void enter_atomic(Task& task) override;
    void leave_atomic(Task& task) override;
    void wait_for_grace_period(const Wait& wait) override;
    [[noreturn]] void halt() override;

private:
    /// Waits until the calling task has a CPU to itself.
    void lease_cpu(Task& task);
    // threads.cpp: the life of a thread.
    void run_until_paused(const Spawn& first, bool boots);
    Task& spawn_locked(const Spawn& spawn);
    void start_thread(Task& first_task);
    void serve(Task* task);
    void end_threads();
    // clock.cpp: what the caller of `run` does meanwhile.
    void keep_time();
    bool reports_hang();

    [[nodiscard]] std::uint64_t heartbeat() const override { return 0; }
    [[noreturn]] void on_trap(const Trap& trap) override;

    Observer& observer_;
    std::unique_ptr<ThreadedState> state_;
    Traps traps_;
};

}  // namespace verbsim::engine
