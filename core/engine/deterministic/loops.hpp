// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "core/base/hash_set.hpp"
#include "core/engine/deterministic/fiber.hpp"

namespace verbsim::engine {

/// Notices tasks that go round a loop in vain.
///
/// After a stretch of steps that only read, lock, unlock or pause, it fingerprints each task's module frames at each
/// step. Modules are compiled to keep every live local there, so a fingerprint seen before, with nothing written in
/// between, is the same state again; a finite loop's counter makes each one new. A loop that writes anything, or that
/// runs in any code but the user's, is never taken for a repeat. The residents' steps count for nothing either way.
class LoopMonitor {
public:
    /// In the task, as it reaches a switch point or parks. False if it has had to look for a repeat.
    [[gnu::always_inline]] bool on_step(Fiber& task, Action action) {
        constexpr unsigned writes = 1U << static_cast<unsigned>(Action::write) |
                                    1U << static_cast<unsigned>(Action::plain_write) |
                                    1U << static_cast<unsigned>(Action::sweep);
        if (task.party == Party::resident) [[unlikely]] {
            return true;
        }
        if (task.progressed || (writes >> static_cast<unsigned>(action) & 1U) != 0) {
            task.progressed = false;
            on_progress();
        } else if (++quiet_steps_ > unwatched_steps_) [[unlikely]] {
            fingerprint(task);
            return false;
        }
        return true;
    }

    void on_progress() {
        if (quiet_steps_ > unwatched_steps_) [[unlikely]] {
            forget();
        }
        quiet_steps_ = 0;
    }

    /// Steps since any task was in a new state; 0 if no task is repeating itself.
    [[nodiscard]] std::uint64_t stale_steps() const { return stale_steps_; }
    [[nodiscard]] bool repeats(const Fiber& task) const { return task.repeats_in_epoch == epoch_; }

private:
    void fingerprint(Fiber& task);
    void forget();
    void on_new_state();

    std::uint64_t quiet_steps_ = 0;
    std::uint64_t unwatched_steps_ = 32;
    std::uint64_t stale_steps_ = 0;
    std::uint64_t epoch_ = 1;
    arena::HashSet seen_;
};

}  // namespace verbsim::engine
