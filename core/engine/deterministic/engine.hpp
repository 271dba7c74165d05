// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <optional>
#include <vector>

#include "core/engine/deterministic/run.hpp"
#include "core/engine/deterministic/stacks.hpp"
#include "core/engine/driven_engine.hpp"
#include "core/engine/traps.hpp"

namespace verbsim::engine {

struct Fiber;
struct RunState;

/// Runs tasks as fibers on the calling thread, in virtual time, one step at a time as a Strategy says.
/// A step is all that a task does from one switch point to the next.
class DeterministicEngine final : public DrivenEngine, Traps::Target {
public:
    /// Needs a Machine, whose snapshot should be taken after this.
    explicit DeterministicEngine(Observer& observer);
    ~DeterministicEngine() override;

    /// Runs from the machine's present state until `first` ends or the run cannot go on. Unless it is a boot, the tasks
    /// that are left are dropped, so reset the machine before the next run. The result lasts until that run.
    const RunResult& run(const Spawn& first, Strategy& strategy, const RunOptions& options);

    bool settle(Nanoseconds span, std::uint64_t steps) override;
    void stay_loaded(bool can_unload) override;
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
    std::uint32_t deviate(Deviation::Kind kind, std::uint32_t count) override;
    [[nodiscard]] bool timed_out_early() const override { return result_.timed_out_early; }
    void depends_on(const void* object) override;
    std::uint64_t entropy() override;
    void note_progress() override;
    int cpu() override;
    int fixed_cpu() override;
    void bind(Task& task, int cpu) override;
    void enter_atomic(Task& task) override;
    void leave_atomic(Task& task) override;
    void wait_for_grace_period(const Wait& wait) override;
    [[noreturn]] void halt() override;

    /// A run whose clock passes this has hung.
    Nanoseconds time_limit = never;

private:
    // engine.cpp: tasks and their fibers.
    [[nodiscard]] std::span<Task* const> tasks() const;
    void end_boot();
    void* context_of(Fiber& task);

    // placement.cpp: CPUs.
    void place(Fiber& task, int cpu);
    void land(Fiber& handler);
    int choose_cpu(Fiber& task);
    void lease(Fiber& task, int cpu);
    void track(Task& task);
    /// Tells the race detector of a step that is no switch point.
    void trace_as(Task& task, Action action, const void* object);

    // waiting.cpp: how long things may take.
    bool end_settling(bool idle);
    void wake_settler();
    void offer_unload();
    void offer_timeout(const Fiber* previous);
    void release_held();
    void look_for_long_wait();

    // steps.cpp: the way from one step to the next, on which a search spends its time.
    friend void fiber_main();
    friend void detail::switch_point_on_fiber(Action action, const void* object, Call call);
    enum class Standing : std::uint8_t { parked, ready, going_on };
    void yield(Fiber& self, Action action, Standing standing);
    Task* follow_strategy(std::span<Task* const> tasks, Fiber* previous);
    void note_pick(const Task& chosen, std::size_t offered);
    Task* ask_strategy(std::span<Task* const> tasks, Fiber* previous);
    void begin_step(Fiber& self);
    void observe_step(Fiber& self);

    // scheduling.cpp: which task takes the next step.
    Fiber& next_task(Fiber* previous);
    void check_health();
    void find_deadlock();
    void gather_candidates(Fiber* previous);
    Task* choose_among_repeaters();
    Task* choose_alone(std::span<Task* const> tasks);
    bool ends_repeating();
    void ring_alarm(bool idle);

    // engine.cpp: faults.
    [[nodiscard]] std::uint64_t heartbeat() const override;
    [[noreturn]] void on_trap(const Trap& trap) override;
    [[noreturn]] void fail_here(Fault::Cause cause);

    Observer& observer_;
    RunState& state_;
    Strategy* strategy_ = nullptr;
    RunOptions options_;
    /// Steps go to the race detector or to a history.
    bool observed_ = false;
    /// While any alarm is set, a step may be more than a choice among the ready tasks.
    bool any_alarm_matters_ = false;
    RunResult result_;
    std::uint64_t runs_ = 0;
    Stacks stacks_;
    void* host_context_ = nullptr;
    std::vector<Task*> candidates_;
    std::optional<Trap> trap_;
    Task* trapped_task_ = nullptr;
    Traps traps_;
};

}  // namespace verbsim::engine
