// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/engine/lockup.hpp"

#include <unistd.h>

#include <csignal>

#include "core/engine/engine.hpp"
#include "core/engine/frames.hpp"
#include "core/engine/traps.hpp"

namespace verbsim::engine {
namespace {

constexpr int lockup_ticks_per_second = 10;
constexpr long lockup_tick_ns = 1'000'000'000 / lockup_ticks_per_second;
/// Once the run has halted, to catch a loop with no switch point in its own code soon.
constexpr long hurried_tick_ns = 1'000'000;

thread_local LockupDetector* own_detector = nullptr;

[[gnu::no_sanitize_address]] bool is_under_a_module(const Trap& place) {
    // A leaf function has no frame, and a tail call may have led to it straight from the module.
    bool found = machine().image_of(*static_cast<const Site*>(place.stack_pointer)) >= 0;
    walk_frames(
        place.frame, current().stack, [&](const FrameRecord& frame) __attribute__((no_sanitize_address)) {
            found = found || machine().image_of(frame.return_address) >= 0;
            return !found;
        });
    return found;
}

/// What `for (;;);` compiles to.
bool jumps_to_itself(std::uintptr_t instruction) {
    const auto* code = reinterpret_cast<const unsigned char*>(instruction);
    return code[0] == 0xeb && code[1] == 0xfe;
}

}  // namespace

LockupDetector::LockupDetector() {
    own_detector = this;
    sigevent event{};
    event.sigev_notify = SIGEV_THREAD_ID;
    event.sigev_signo = SIGVTALRM;
    event._sigev_un._tid = gettid();
    if (timer_t timer{}; timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) == 0) {
        timer_ = timer;
        set_period(lockup_tick_ns);
    }
}

LockupDetector::~LockupDetector() {
    if (timer_) {
        timer_delete(*timer_);
    }
    own_detector = nullptr;
}

void LockupDetector::set_period(long nanoseconds) {
    const itimerspec period{{0, nanoseconds}, {0, nanoseconds}};
    if (timer_) {
        timer_settime(*timer_, 0, &period, nullptr);
    }
}

bool LockupDetector::stops_here(const Trap& place) {
    LockupDetector& self = *own_detector;
    const bool in_module = machine().image_of(place.instruction) >= 0;
    const int busy_ticks = detail::busy_ticks += in_module || is_under_a_module(place) ? 1 : 0;
    self.module_ticks_ = in_module ? std::min(self.module_ticks_ + 1, busy_ticks) : 0;
    if ((in_module && jumps_to_itself(place.instruction)) ||
        (!detail::threads_halted && (self.module_ticks_ >= watchdog_seconds * lockup_ticks_per_second ||
                                     busy_ticks >= soft_lockup_seconds * lockup_ticks_per_second))) {
        self.locked_up_ = true;
        detail::threads_halted = true;
    }
    // A task that is not locked up has a whole tick to reach a switch point by itself.
    if (!detail::threads_halted || (!std::exchange(self.saw_halt_, true) && !self.locked_up_)) {
        return false;
    }
    self.set_period(hurried_tick_ns);
    return in_module;
}

bool LockupDetector::has_verdict() {
    return own_detector->locked_up_;
}

bool LockupDetector::take_verdict() {
    return own_detector->locked_up_.exchange(false);
}

}  // namespace verbsim::engine
