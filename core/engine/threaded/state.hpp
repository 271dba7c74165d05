// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <pthread.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <csetjmp>
#include <deque>
#include <map>
#include <mutex>
#include <vector>

#include "core/engine/engine.hpp"
#include "core/engine/traps.hpp"

namespace verbsim::engine {

/// A task as the threaded engine sees it. `wait`, `timed` and what is added here change only under the engine's mutex,
/// apart from `cpu` and `reading`, which are the task's own.
struct ThreadTask : Task {
    std::condition_variable woken;
    /// A wake that it has not yet consumed.
    bool permit = false;
    /// `daemon`, as others may read it.
    bool known_daemon = false;
    Nanoseconds deadline = never;
    std::size_t live_index = 0;
    int cpu = -1;
    bool reading = false;
    /// Back into its thread's loop.
    sigjmp_buf* way_out = nullptr;

    /// Whether it has to lease a CPU before it turns atomic. Waiting for one later, with a lock held, could deadlock.
    [[nodiscard]] bool needs_cpu() const {
        return (affinity >= 0 || machine().cpu_count < most_cpus) && cpu < 0 && party != Party::device;
    }
};

inline ThreadTask& as_thread(Task& task) {
    return static_cast<ThreadTask&>(task);
}

struct ThreadedState {
    using Clock = std::chrono::steady_clock;
    using Lock = std::unique_lock<std::mutex>;

    struct Alarm {
        void (*ring)(void*);
        void* argument;
    };

    [[nodiscard]] Clock::time_point time_point(Nanoseconds time) const {
        constexpr Nanoseconds far_ns = Nanoseconds{1} << 61;
        return start + std::chrono::nanoseconds(std::min(time, far_ns));
    }

    /// The first alarm or deadline of a parked task.
    [[nodiscard]] Nanoseconds next_event() const {
        Nanoseconds first = alarms.empty() ? never : alarms.begin()->first.deadline;
        for (Task* task : live) {
            first = std::min(first, as_thread(*task).deadline);
        }
        return first;
    }

    [[nodiscard]] std::vector<Task*> parked_tasks() const {
        std::vector<Task*> tasks;
        std::copy_if(live.begin(), live.end(), std::back_inserter(tasks),
                     [](Task* task) { return task->wait != nullptr; });
        return tasks;
    }

    const Clock::time_point start = Clock::now();
    std::atomic<bool>& halted = detail::threads_halted;
    /// Parks and spawns, which is enough to put the waits of a hang in order.
    std::atomic<std::uint64_t>& steps = detail::step_count;
    std::atomic<std::uint64_t> draws = 0;
    std::atomic<std::uint64_t> leased_cpus = 0;
    std::uint64_t seed = 0;

    /// Guards all that follows. It is taken inside Guards, and only the checkers' Guards are taken inside it.
    std::mutex mutex;
    std::condition_variable clock_changed;
    std::condition_variable task_queued;
    std::condition_variable thread_stopped;

    enum class Phase : std::uint8_t {
        running,
        booting,
        /// The boot's first task has ended, and the others have yet to park.
        parking,
        /// No task leaves `park`.
        paused,
    };
    Phase phase = Phase::running;
    /// The boot left tasks alive.
    bool has_residents = false;

    std::vector<Task*> live;
    std::uint32_t last_task_id = 0;
    Task* first_task = nullptr;
    /// The first to trap. A signal handler is no place to build a report.
    const Task* trapped_task = nullptr;
    Trap trap{};
    /// Tasks that are not parked, and the clock while it rings an alarm.
    std::size_t running = 0;

    std::vector<pthread_t> threads;
    /// Tasks for the threads that have finished their last.
    std::deque<Task*> queue;
    std::size_t spare_threads = 0;
    std::size_t stopped_threads = 0;

    std::map<AlarmId, Alarm> alarms;
    std::uint64_t last_alarm_serial = 0;
};

}  // namespace verbsim::engine
