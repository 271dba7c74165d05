// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "sim/search/knowledge.hpp"
#include "sim/search/strategies/random_walk.hpp"

namespace verbsim::sim {

/// Steers towards a hang that the validator predicted, after DeadlockFuzzer (Joshi, Park, Sen and Naik, PLDI 2009):
/// a task that has reached its place in the cycle is held there until no other can run. That gives the other tasks of
/// the cycle, a writer that has to queue, or an interrupt, the time to arrive.
///
/// The paper knows a place by the objects involved. This knows it only by its site, so it holds a task with a chance
/// that each run draws, either just after its first lock or just before its second.
class Steer final : public SeededStrategy {
public:
    explicit Steer(const Knowledge& knowledge) : knowledge_(knowledge) {}

    /// There must be a prediction.
    void begin(std::uint64_t seed) override;
    engine::Task* pick(const engine::Choice& choice) override;

private:
    enum class Place : std::uint8_t { unjudged, passing, held };

    [[nodiscard]] Place judge(const engine::Task& task, bool just_took_first_lock);

    const Knowledge& knowledge_;
    const Prediction* prediction_ = nullptr;
    bool hold_before_second_ = false;
    std::uint32_t one_in_ = 1;
    std::uint64_t steps_waited_ = 0;
    std::vector<Place> places_;
    std::vector<std::uint8_t> took_first_lock_;
    std::vector<engine::Task*> free_;
};

}  // namespace verbsim::sim
