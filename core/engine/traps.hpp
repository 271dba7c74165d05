// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <csignal>
#include <cstdint>
#include <vector>

#include "core/engine/observer.hpp"

namespace verbsim::engine {

/// The watchdog ends a task that spends this much CPU time in a module without reaching a hook.
inline constexpr int watchdog_seconds = 5;

/// Among the processor's flags.
inline constexpr int single_step_flag = 0x100;

/// The registers of simulated code that has trapped.
struct Trap {
    Fault::Cause cause;
    std::uintptr_t address;
    std::uintptr_t instruction;
    const void* frame;
    const void* stack_pointer;
};

/// What went wrong, and where in `task`, whose stack must be as the trap left it.
Fault diagnose(const Trap& trap, const Task& task);

/// A stack for signal handlers on the calling thread, so that one can run when a task has overflowed its own.
class SignalStack {
public:
    SignalStack();
    SignalStack(const SignalStack&) = delete;
    SignalStack& operator=(const SignalStack&) = delete;
    ~SignalStack();

private:
    std::vector<std::byte> memory_;
    stack_t previous_{};
};

/// While it exists, turns a fault in a task, and a task that spins out of the hooks' sight, into a call of
/// `Target::on_trap` on a stack of its own. A fault outside any task is verbsim's, and kills the process as usual.
class Traps {
public:
    class Target {
    public:
        /// Changes whenever a task passes a hook or a switch point.
        [[nodiscard]] virtual std::uint64_t heartbeat() const = 0;
        /// Must not return.
        virtual void on_trap(const Trap& trap) = 0;

    protected:
        ~Target() = default;
    };

    /// The watchdog is for tasks that all run on the calling thread.
    enum class Watchdog : bool { off, on };

    Traps(Target& target, Watchdog watchdog);
    Traps(const Traps&) = delete;
    Traps& operator=(const Traps&) = delete;
    ~Traps();

    /// Whether the loop that the watchdog has just stopped was changing nothing at all.
    [[nodiscard]] bool loop_is_frozen() const;

    /// A child process does not inherit the watchdog's timer.
    static void restart_watchdog();

private:
    static void on_signal(int signal, siginfo_t* information, void* context);
    [[nodiscard]] bool watchdog_expired(const ucontext_t& context);
    /// At a tick or a single step: whether the task ends here.
    [[nodiscard]] bool watchdog_stops(int signal, const Trap& place, ucontext_t& context);

    Target& target_;
    SignalStack stack_;
    std::vector<struct sigaction> previous_actions_;
    std::uint64_t last_heartbeat_ = 0;
    std::uint64_t last_registers_ = 0;
    int silent_ticks_ = 0;
    int frozen_ticks_ = 0;
};

}  // namespace verbsim::engine
