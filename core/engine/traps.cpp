// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/engine/traps.hpp"

#include <sys/time.h>
#include <ucontext.h>

#include <array>

#include "core/base/random.hpp"
#include "core/engine/detour.hpp"
#include "core/engine/engine.hpp"
#include "core/engine/lockup.hpp"

namespace verbsim::engine {
namespace {

constexpr std::array handled_signals{SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGVTALRM};
constexpr int ticks_per_second = 10;
/// A loop whose registers are the same at this many ticks in a row is going nowhere.
constexpr int frozen_limit_ticks = 3;

/// How far a task that is to be stopped is followed at one tick.
constexpr int most_single_steps = 20'000;

thread_local int single_steps_left = 0;

/// The processor raises SIGTRAP after each of the next `steps` instructions.
void step_singly(ucontext_t& context, int steps) {
    greg_t& flags = context.uc_mcontext.gregs[REG_EFL];
    flags = steps != 0 ? flags | single_step_flag : flags & ~single_step_flag;
    single_steps_left = steps;
}

bool interrupts_a_handler(const Trap& place, const ucontext_t& context) {
    const auto bottom = reinterpret_cast<std::uintptr_t>(context.uc_stack.ss_sp);
    return reinterpret_cast<std::uintptr_t>(place.stack_pointer) - bottom < context.uc_stack.ss_size;
}

/// A signal handler has no argument of its own.
Traps* installed = nullptr;

void set_watchdog_period(suseconds_t microseconds) {
    const itimerval period{{0, microseconds}, {0, microseconds}};
    setitimer(ITIMER_VIRTUAL, &period, nullptr);
}

Fault::Cause cause_of(int signal, const siginfo_t& information) {
    if (signal == SIGVTALRM || (signal == SIGTRAP && information.si_code == TRAP_TRACE && single_steps_left != 0)) {
        return Fault::Cause::watchdog;
    }
    switch (signal) {
        case SIGFPE:
            return Fault::Cause::arithmetic;
        case SIGILL:
        case SIGTRAP:
            return Fault::Cause::bad_instruction;
        default:
            return information.si_code == SI_KERNEL ? Fault::Cause::bad_pointer : Fault::Cause::bad_address;
    }
}

}  // namespace

SignalStack::SignalStack() : memory_(std::size_t{64} << 10) {
    const stack_t stack{memory_.data(), 0, memory_.size()};
    sigaltstack(&stack, &previous_);
}

SignalStack::~SignalStack() {
    sigaltstack(&previous_, nullptr);
}

Traps::Traps(Target& target, Watchdog watchdog) : target_(target) {
    installed = this;
    struct sigaction action {};
    action.sa_sigaction = on_signal;
    // The handler leaves by a context switch, which would not unblock the signal.
    action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART;
    for (const int signal : handled_signals) {
        sigaction(signal, &action, &previous_actions_.emplace_back());
    }
    if (watchdog == Watchdog::on) {
        restart_watchdog();
    }
}

Traps::~Traps() {
    set_watchdog_period(0);
    for (std::size_t index = 0; index < handled_signals.size(); ++index) {
        sigaction(handled_signals[index], &previous_actions_[index], nullptr);
    }
    installed = nullptr;
}

void Traps::restart_watchdog() {
    set_watchdog_period(1'000'000 / ticks_per_second);
}

bool Traps::loop_is_frozen() const {
    return frozen_ticks_ >= frozen_limit_ticks;
}

bool Traps::watchdog_expired(const ucontext_t& context) {
    const greg_t* registers = context.uc_mcontext.gregs;
    std::uint64_t hash = 0;
    for (int index = REG_R8; index < REG_RIP; ++index) {
        hash = mix(hash, static_cast<std::uint64_t>(registers[index]));
    }
    // A loop may keep its counter in its frame, or just below it.
    const auto* frame = reinterpret_cast<const std::uint64_t*>(registers[REG_RBP]);
    const bool in_module = machine().image_of(static_cast<Site>(registers[REG_RIP])) >= 0;
    const std::span<const std::byte> stack = current().stack;
    if (in_module && reinterpret_cast<const std::byte*>(frame) < stack.data() + stack.size()) {
        constexpr int red_zone_words = 16;
        for (const auto* word = reinterpret_cast<const std::uint64_t*>(registers[REG_RSP]) - red_zone_words;
             word < frame; ++word) {
            hash = mix(hash, *word);
        }
    }
    const bool silent = std::exchange(last_heartbeat_, target_.heartbeat()) == target_.heartbeat();
    const bool frozen = std::exchange(last_registers_, hash) == hash;
    silent_ticks_ = silent ? silent_ticks_ + 1 : 0;
    frozen_ticks_ = silent && frozen ? frozen_ticks_ + 1 : 0;
    return (in_module && frozen_ticks_ >= frozen_limit_ticks) || silent_ticks_ >= watchdog_seconds * ticks_per_second;
}

// A loop may spend nearly all its time in a kernel function, where no tick can stop it. So it is followed back out.
bool Traps::watchdog_stops(int signal, const Trap& place, ucontext_t& context) {
    const bool tick = signal == SIGVTALRM;
    bool expired = false;
    if (in_task() && threads_are_real) {
        if (tick && LockupDetector::stops_here(place)) {
            return true;
        }
        expired = LockupDetector::has_verdict();
    } else if (in_task()) {
        expired = tick ? watchdog_expired(context) : last_heartbeat_ == target_.heartbeat();
    }
    if (expired && machine().image_of(place.instruction) >= 0) {
        return true;
    }
    if (!tick) {
        step_singly(context, expired ? single_steps_left - 1 : 0);
    } else if (expired && !interrupts_a_handler(place, context)) {
        step_singly(context, most_single_steps);
    }
    return false;
}

void Traps::on_signal(int signal, siginfo_t* information, void* context) {
    if (signal == SIGSEGV && machine().allow_write(information->si_addr)) {
        return;
    }
    auto& interrupted = *static_cast<ucontext_t*>(context);
    if (steer_detour(signal, *information, interrupted)) {
        return;
    }
    const greg_t* registers = interrupted.uc_mcontext.gregs;
    const Trap trap{cause_of(signal, *information), reinterpret_cast<std::uintptr_t>(information->si_addr),
                    static_cast<std::uintptr_t>(registers[REG_RIP]), reinterpret_cast<const void*>(registers[REG_RBP]),
                    reinterpret_cast<const void*>(registers[REG_RSP])};
    if (trap.cause == Fault::Cause::watchdog) {
        if (!installed->watchdog_stops(signal, trap, interrupted)) {
            return;
        }
    } else if (!in_task()) {
        std::signal(signal, SIG_DFL);
        std::raise(signal);
        return;
    }
    single_steps_left = 0;
    installed->target_.on_trap(trap);
}

}  // namespace verbsim::engine
