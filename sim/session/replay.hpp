// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "core/engine/strategy.hpp"

namespace verbsim::sim {

/// Follows recorded decisions. A turn whose task cannot run is skipped, and after the last one no task is preempted,
/// so any list of decisions gives a run: shrinking relies on that.
class Replay final : public engine::Strategy {
public:
    explicit Replay(const engine::Decisions& decisions);

    void begin(std::uint64_t seed) override;
    engine::Task* pick(const engine::Choice& choice) override;
    std::uint32_t number(std::uint32_t count) override;
    std::uint32_t deviate(engine::Deviation::Kind kind, std::uint32_t occasion, std::uint32_t count) override;

private:
    const engine::Decisions& decisions_;
    std::size_t turn_ = 0;
    std::uint32_t steps_taken_ = 0;
    std::size_t numbers_taken_ = 0;
};

/// A task that has relaxed this often in a row is waiting for another, and should give way.
inline constexpr std::uint32_t relaxes_before_yield = 64;

/// The choice of a scheduler that never preempts: the same task again or, if that is blocked or only waiting, the
/// next by age. Time passes last.
engine::Task* least_surprising(const engine::Choice& choice);

/// Null if it is not on offer.
engine::Task* find_task(const engine::Choice& choice, std::uint32_t id);

}  // namespace verbsim::sim
