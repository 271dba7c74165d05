// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <optional>
#include <unordered_map>

#include "sim/search/strategies/trace.hpp"

namespace verbsim::sim {

/// Depth-first search of every schedule, or of those with at most a given number of preemptions (Musuvathi and Qadeer,
/// PLDI 2007).
///
/// The partial-order reduction is by caching: a step is not taken if it leads to a Trace name that has been reached
/// before with no more preemptions. Unlike sleep sets, that stays sound under a bound.
///
/// Going on with a task that has relaxed `relaxes_before_yield` times in a row counts as the preemption, not leaving
/// it. A migration and an early time-out each count as one too.
class Exhaustive final : public engine::Strategy {
public:
    explicit Exhaustive(std::optional<std::uint32_t> preemption_bound) : bound_(preemption_bound) {
        deviations = engine::all_deviations;
    }

    void begin(std::uint64_t seed) override;
    engine::Task* pick(const engine::Choice& choice) override;
    std::uint32_t number(std::uint32_t count) override;
    std::uint32_t deviate(engine::Deviation::Kind kind, std::uint32_t occasion, std::uint32_t count) override;
    void depends_on(const void* object) override { trace_.add_dependency(object); }

    /// After a run: moves to the next schedule. False if none is left.
    bool advance();
    /// Whether the bound has kept any schedule out.
    [[nodiscard]] bool bound_mattered() const { return bound_mattered_; }
    /// A run did not offer what the same prefix offered before.
    [[nodiscard]] bool diverged() const { return diverged_; }

private:
    struct Option {
        /// A task's id, or a number.
        std::uint32_t value;
        /// Where it leads; 0 for a number, which always leads somewhere new.
        std::uint64_t state = 0;
        std::uint32_t preemptions = 0;
    };

    /// The options that are left, the one being tried last.
    using Branch = std::vector<Option>;

    Branch options_at(const engine::Choice& choice);
    /// Drops options until the last leads somewhere new, and marks that place as reached. False if none does.
    bool enter(Branch& branch);

    std::optional<std::uint32_t> bound_;
    bool bound_mattered_ = false;
    bool diverged_ = false;
    std::vector<Branch> path_;
    std::unordered_map<std::uint64_t, std::uint32_t> fewest_preemptions_;

    std::size_t depth_ = 0;
    std::uint32_t preemptions_ = 0;
    Trace trace_;
};

}  // namespace verbsim::sim
