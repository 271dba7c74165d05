// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <atomic>
#include <ctime>
#include <optional>

/// How the threaded engine notices a task that spins, as the kernel's lockup detectors do. It goes by the CPU time of
/// the task's own thread, so a loaded host and a debugger's pauses do not count.
namespace verbsim::engine {

struct Trap;

/// A task may run under one call into a module for this long without `touch_watchdog`. The figure is Linux's.
inline constexpr int soft_lockup_seconds = 20;

namespace detail {
inline thread_local std::atomic<int> busy_ticks = 0;
}  // namespace detail

/// The calling task sleeps, offers its CPU, or has returned from a module: it is not locked up.
inline void touch_watchdog() {
    detail::busy_ticks.store(0, std::memory_order_relaxed);
}

/// While it exists, the calling thread gets SIGVTALRM for each tick of CPU time that it uses.
class LockupDetector {
public:
    LockupDetector();
    LockupDetector(const LockupDetector&) = delete;
    LockupDetector& operator=(const LockupDetector&) = delete;
    ~LockupDetector();

    /// For the signal's handler: whether to stop the task where it is. That is safe only in a module's own code, which
    /// holds no Guard. A task that is found locked up elsewhere halts the run, and so stops at its next switch point.
    static bool stops_here(const Trap& place);

    /// Whether the calling thread's task has been found locked up.
    static bool has_verdict();
    /// The same, but true only once.
    static bool take_verdict();

private:
    void set_period(long nanoseconds);

    /// None if the host has no more timers to give.
    std::optional<timer_t> timer_;
    /// Ticks in a row that fell on a module's own instructions, and not in a hook or a kernel function.
    int module_ticks_ = 0;
    bool saw_halt_ = false;
    std::atomic<bool> locked_up_ = false;
};

}  // namespace verbsim::engine
