// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <atomic>
#include <compare>
#include <string_view>
#include <vector>

#include "core/base/guard.hpp"
#include "core/engine/deviation.hpp"
#include "core/engine/task.hpp"

/// The few operations over which every lock, wait, work item, timer and interrupt is written.
///
/// The rule for a primitive: pass a switch point on an object before touching that object's state, then touch it
/// under its Guard. The search, the partial-order reduction and the race detector all learn what depends on what
/// from those switch points and from `wake` and `spawn`, and from nothing else.
namespace verbsim::engine {

/// The highest `Machine::cpu_count`.
inline constexpr int most_cpus = 64;
/// Alive at once. A stack takes two mappings, of the 65,530 that Linux gives a process by default.
inline constexpr std::size_t most_tasks = 20'000;

/// The party of what the current task starts in a core's or verbsim's own code.
inline Party helper_party();

struct Spawn {
    std::string_view name;
    void (*body)(void* argument);
    void* argument = nullptr;
    /// Anything but `process` makes one run of an interrupt handler. It starts at some later step, on an idle CPU or
    /// on top of a task that has not masked it, and that task stands still until the handler ends.
    Context context = Context::process;
    /// A task's affinity, or where a handler runs: after those of its context that are already waiting there.
    int cpu = any_cpu;
    Party party = helper_party();
};

/// For the engines: fills in a new task.
void prepare(Task& task, const Spawn& spawn, std::uint32_t id, std::uint64_t step);

struct AlarmId {
    Nanoseconds deadline = never;
    std::uint64_t serial = 0;

    friend auto operator<=>(const AlarmId&, const AlarmId&) = default;
};

namespace detail {
// Read at every switch point or lock, so not behind a virtual call. Threads write the second, hence a line for each.
alignas(64) inline std::atomic<bool> threads_halted = false;
alignas(64) inline std::atomic<std::uint64_t> step_count = 0;
}  // namespace detail

class Engine {
public:
    virtual ~Engine() = default;

    /// The new task does not run before the caller's next switch point, unless threads are real. Then it may be
    /// gone by the time this returns, so hold a Guard that its body takes for as long as you use the result.
    virtual Task& spawn(const Spawn& spawn) = 0;
    /// Ends the calling task without unwinding it.
    [[noreturn]] virtual void exit_task() = 0;

    /// A switch point in a loop that waits for someone else. If nothing but such loops can run, `cost` passes.
    virtual void relax(Nanoseconds cost, Call call) = 0;

    /// Blocks until `wake` or the deadline, and says false for the deadline. It may return early, so call it in a
    /// loop on the condition. A `wake` that comes after the caller dropped its Guard is not lost. The task goes on
    /// with a step on `wait.object`.
    virtual bool park(const Wait& wait, Nanoseconds deadline) = 0;
    /// Call it under the Guard that the parked task takes next.
    virtual void wake(Task& task) = 0;

    virtual Nanoseconds now() = 0;
    /// `ring` runs in no task: it may take a Guard, wake, spawn and set alarms, and nothing else. Cancelling races
    /// with ringing when threads are real, so `argument` should be an arena part, and `ring` must bear a stray call.
    virtual AlarmId set_alarm(Nanoseconds deadline, void (*ring)(void* argument), void* argument, Party party) = 0;
    virtual void cancel_alarm(AlarmId alarm) = 0;

    /// A choice from 0 to `count - 1` that the search makes and a schedule file keeps.
    virtual std::uint32_t choose(std::uint32_t count) = 0;
    /// The same for something unusual, which 0 declines. Most runs decline all, and a schedule file keeps only the
    /// rest.
    virtual std::uint32_t deviate(Deviation::Kind kind, std::uint32_t count) = 0;
    /// Whether a time-out has come while the user's tasks still had work to do, so that giving up is no bug.
    [[nodiscard]] virtual bool timed_out_early() const = 0;
    /// Says that the present step also changes `object`, which is not that of its switch point; null for anything.
    virtual void depends_on(const void* object) = 0;
    /// Bits that follow from the schedule's seed.
    virtual std::uint64_t entropy() = 0;
    /// Says that state has changed, or time was read, with no switch point to show it, so a loop may yet end.
    virtual void note_progress() = 0;

    /// The calling task's CPU, which is its own for as long as it stays atomic or bound. Else it may have migrated.
    virtual int cpu() = 0;
    /// The same if that is settled already, and else `any_cpu`.
    virtual int fixed_cpu() = 0;
    /// Sets the affinity of a task that is not atomic, or to the CPU that it has. Unless that is the CPU it is on, the
    /// calling task has to pass a switch point next.
    virtual void bind(Task& task, int cpu) = 0;
    /// For a `tracked` task, when `atomic()` changes.
    virtual void enter_atomic(Task& task) = 0;
    virtual void leave_atomic(Task& task) = 0;
    /// An RCU grace period: returns once every other task that is atomic now has stopped being so.
    virtual void wait_for_grace_period(const Wait& wait) = 0;

    /// Ends the run on the spot, after a finding that it cannot survive.
    [[noreturn]] virtual void halt() = 0;
    /// How many steps the run has taken.
    [[nodiscard]] std::uint64_t steps() const { return detail::step_count.load(std::memory_order_relaxed); }
};

namespace detail {
inline Engine* active_engine = nullptr;
inline thread_local Task* current_task = nullptr;
Origin record_origin(Call call);
Call find_module_call(const char* function);
void switch_point_on_fiber(Action action, const void* object, Call call);
}  // namespace detail

inline Engine& get() {
    return *detail::active_engine;
}

inline Task& current() {
    return *detail::current_task;
}

/// False in an alarm and between runs.
inline bool in_task() {
    return detail::current_task != nullptr;
}

inline Party helper_party() {
    return in_task() && current().party == Party::resident ? Party::resident : Party::core;
}

/// The party of a thread or a timer that runs `function`.
inline Party party_of(const void* function) {
    return machine().owner_of(reinterpret_cast<Site>(function)) == Owner::user ? Party::user : helper_party();
}

/// The party of work that the current task queues. What an interrupt or a core's callback queues passes on a reply.
inline Party party_of_work(const void* function) {
    const Party party = party_of(function);
    return party == Party::user && !(in_task() && current().party == Party::user) ? Party::core : party;
}

/// Lets any other task run first.
inline void switch_point(Action action, const void* object, Call call) {
    if (!threads_are_real) {
        detail::switch_point_on_fiber(action, object, call);
    } else if (detail::threads_halted.load(std::memory_order_relaxed)) [[unlikely]] {
        get().halt();
    }
}

/// A switch point in what may be a loop that waits for someone else. On fibers it is `relax`. Real threads need no
/// help to run, and yielding the CPU would cost the caller a time slice.
inline void poll_point(Nanoseconds cost, Call call) {
    if (threads_are_real) {
        current().accesses = 0;
        switch_point(Action::pause, nullptr, call);
    } else {
        get().relax(cost, call);
    }
}

/// Whether a strategy decides the schedule, so that nothing happens between one switch point and the next.
inline bool is_deterministic() {
    return !threads_are_real;
}

/// `function`, placed at the innermost call from a module, however much of verbsim lies between.
[[gnu::always_inline]] inline Call module_call(const char* function) {
    return checks_are_on ? detail::find_module_call(function) : Call{function, 0};
}

/// `call` as the current task makes it now, with its stack if the run keeps a history.
inline Origin origin_of(Call call) {
    if (checks_are_on && machine().history != nullptr) {
        return detail::record_origin(call);
    }
    return {call, 0, in_task() ? current().id : 0, get().steps()};
}

/// The same, and a module's call has its stack even in a search. It is for what may leak, since a suppression can name
/// the callers.
Origin origin_with_stack(Call call);
/// The return addresses that `origin_with_stack` has kept, from that of the call itself outwards.
std::vector<Site> stack_of(const Origin& origin);

}  // namespace verbsim::engine
