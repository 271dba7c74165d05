// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Signals, as far as kernel code sees them: they become pending and end sleeps. None is ever delivered.
#include <csignal>

#include "core/base/export.hpp"
#include "core/kernel/errno.hpp"
#include "core/kernel/sched/thread.hpp"

namespace verbsim::kernel {
namespace {

constexpr int last_signal = 64;

/// 0 for a number that is no signal.
constexpr std::uint64_t bit(int signal) {
    return signal >= 1 && signal <= last_signal ? std::uint64_t{1} << static_cast<unsigned>(signal - 1) : 0;
}

constexpr std::uint64_t ignored_by_default = bit(SIGCHLD) | bit(SIGCONT) | bit(SIGURG) | bit(SIGWINCH);
constexpr std::uint64_t stop_by_default = bit(SIGSTOP) | bit(SIGTSTP) | bit(SIGTTIN) | bit(SIGTTOU);
constexpr std::uint64_t dump_core_by_default = bit(SIGQUIT) | bit(SIGILL) | bit(SIGTRAP) | bit(SIGABRT) | bit(SIGBUS) |
                                               bit(SIGFPE) | bit(SIGSEGV) | bit(SIGXCPU) | bit(SIGXFSZ) | bit(SIGSYS);

/// The signals that sending one makes pending. A kernel thread ignores all that it has not allowed. For a process,
/// one that simply terminates it brings SIGKILL along, and so ends killable sleeps.
std::uint64_t effect_of(std::uint64_t signal, const Thread& thread, bool from_kernel) {
    if ((thread.handled_signals & signal) != 0) {
        return from_kernel ? signal : signal & ~thread.kernel_only_signals;
    }
    if ((thread.flags & PF_KTHREAD) != 0 || ((ignored_by_default | thread.ignored_signals) & signal) != 0) {
        return 0;
    }
    return (signal & ~(stop_by_default | dump_core_by_default)) != 0 ? signal | bit(SIGKILL) : signal;
}

enum class Accept : std::uint8_t { never, from_kernel, always };

void accept(int signal, Accept when, Call call) {
    Thread& self = current_thread();
    engine::switch_point(engine::Action::write, &self, call);
    const Guard guard(self.watchers.guard);
    const auto assign = [signal](std::uint64_t& set, bool member) {
        set = member ? set | bit(signal) : set & ~bit(signal);
    };
    assign(self.handled_signals, when != Accept::never);
    assign(self.kernel_only_signals, when == Accept::from_kernel);
    assign(self.ignored_signals, when == Accept::never);
    self.pending_signals &= ~self.ignored_signals;
}

int poll_signals(task_struct* task, unsigned state, Call call) {
    Thread& thread = thread_of(task);
    visit(thread, engine::Action::read, call);
    const Guard guard(thread.watchers.guard);
    return thread.signal_ends(state) ? 1 : 0;
}

}  // namespace

bool Thread::signal_ends(unsigned state) const {
    if ((state & TASK_INTERRUPTIBLE) != 0) {
        return notified || pending_signals != 0;
    }
    return (state & TASK_WAKEKILL) != 0 && (pending_signals & bit(SIGKILL)) != 0;
}

bool signal_ends(Sleep sleep) {
    Thread* self = current_thread_if_any();
    if (sleep == Sleep::uninterruptible || self == nullptr) {
        return false;
    }
    const Guard guard(self->watchers.guard);
    return self->signal_ends(state_of(sleep));
}

extern "C" void allow_signal(int signal) {
    accept(signal, Accept::always, caller());
}
VERBSIM_EXPORT(allow_signal);

extern "C" void allow_kernel_signal(int signal) {
    accept(signal, Accept::from_kernel, caller());
}
VERBSIM_EXPORT(allow_kernel_signal);

extern "C" void disallow_signal(int signal) {
    accept(signal, Accept::never, caller());
}
VERBSIM_EXPORT(disallow_signal);

extern "C" int send_sig(int signal, task_struct* task, int from_kernel) {
    if (signal < 0 || signal > last_signal) {
        return -EINVAL;
    }
    Thread& thread = thread_of(task);
    visit(thread, engine::Action::write, caller());
    const Guard guard(thread.watchers.guard);
    if (thread.__state == TASK_DEAD) {
        return -ESRCH;
    }
    if (const std::uint64_t raised = effect_of(bit(signal), thread, from_kernel != 0); raised != 0) {
        thread.pending_signals |= raised;
        wake_locked(thread, (raised & bit(SIGKILL)) != 0 ? TASK_INTERRUPTIBLE | TASK_WAKEKILL : TASK_INTERRUPTIBLE);
    }
    return 0;
}
VERBSIM_EXPORT(send_sig);

extern "C" void flush_signals(task_struct* task) {
    Thread& thread = thread_of(task);
    visit(thread, engine::Action::write, caller());
    const Guard guard(thread.watchers.guard);
    thread.pending_signals = 0;
}
VERBSIM_EXPORT(flush_signals);

extern "C" int signal_pending(task_struct* task) {
    return poll_signals(task, TASK_INTERRUPTIBLE, caller());
}
VERBSIM_EXPORT(signal_pending);

extern "C" int fatal_signal_pending(task_struct* task) {
    return poll_signals(task, TASK_KILLABLE, caller());
}
VERBSIM_EXPORT(fatal_signal_pending);

extern "C" int signal_pending_state(unsigned state, task_struct* task) {
    return poll_signals(task, state, caller());
}
VERBSIM_EXPORT(signal_pending_state);

}  // namespace verbsim::kernel
