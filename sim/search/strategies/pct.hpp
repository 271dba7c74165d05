// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "sim/search/knowledge.hpp"
#include "sim/search/strategies/random_walk.hpp"

namespace verbsim::sim {

/// Probabilistic concurrency testing (Burckhardt, Kothari, Musuvathi and Nagarakatte, ASPLOS 2010): the task of highest
/// priority runs, and at a few random steps the running task drops below all others.
///
/// Unlike the paper, each run draws its own depth, and a task that keeps saying that it waits drops too.
class Pct final : public SeededStrategy {
public:
    explicit Pct(const Profile& profile) : profile_(profile) {}

    void begin(std::uint64_t seed) override;
    engine::Task* pick(const engine::Choice& choice) override;

private:
    const Profile& profile_;
    /// In descending order.
    std::vector<std::uint64_t> change_points_;
    /// Tasks that have dropped have negative priorities.
    std::int64_t lowest_ = 0;
    std::uint64_t step_ = 0;
};

}  // namespace verbsim::sim
