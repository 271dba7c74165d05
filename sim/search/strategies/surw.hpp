// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "sim/search/knowledge.hpp"
#include "sim/search/strategies/random_walk.hpp"

namespace verbsim::sim {

/// Selectively uniform random walk (Zhao, Wolff, Mathur and Roychoudhury, ASPLOS 2025). Each run takes the steps on
/// one shared object, or all steps, as the interesting ones, and samples their interleavings uniformly: the task to
/// take the next is drawn in proportion to how many it has left, and the others' wait for it.
///
/// The counts come from the profile. Where the paper assumes that the chosen task gets there, this draws again among
/// the waiting tasks when it does not.
class Surw final : public SeededStrategy {
public:
    explicit Surw(const Profile& profile) : profile_(profile) {}

    void begin(std::uint64_t seed) override;
    engine::Task* pick(const engine::Choice& choice) override;

private:
    [[nodiscard]] std::uint32_t weight_of(const engine::Task& task) const;
    void count_step(const engine::Task& task);
    void draw_among_all();
    engine::Task* draw_among(std::span<engine::Task* const> tasks);

    const Profile& profile_;
    /// Null if every step is interesting.
    const void* object_ = nullptr;
    StepCounts left_;
    std::uint64_t total_left_ = 0;
    std::uint32_t intended_ = 0;
    std::uint64_t steps_waited_ = 0;
    /// A step's tasks: the free ones from the front, the waiting ones from the back.
    std::vector<engine::Task*> sorted_;
};

}  // namespace verbsim::sim
