// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <unordered_map>

#include "core/engine/strategy.hpp"

namespace verbsim::sim {

/// Depth-first search of every schedule with at most a given number of preemptions (Musuvathi and Qadeer, PLDI 2007).
///
/// The partial-order reduction is by caching: a prefix is named by a hash of which step came after which on each
/// object, so prefixes that differ only in the order of commuting steps get one name, and a run that reaches a name
/// that was already reached with no more preemptions is abandoned. Unlike sleep sets, that stays sound under a bound.
///
/// Going on with a task that has relaxed `patient_relaxes` times in a row counts as the preemption, not leaving it.
class Exhaustive final : public engine::Strategy {
public:
    explicit Exhaustive(std::uint32_t preemption_bound) : bound_(preemption_bound) {}

    void begin(std::uint64_t seed) override;
    engine::Task* pick(const engine::Choice& choice) override;
    std::uint32_t number(std::uint32_t count) override;

    /// After a run: moves to the next schedule. False if none is left.
    bool advance();
    /// Whether the bound has kept any schedule out.
    [[nodiscard]] bool bound_mattered() const { return bound_mattered_; }
    /// A run did not offer what the same prefix offered before.
    [[nodiscard]] bool diverged() const { return diverged_; }

private:
    struct Branch {
        /// Task ids, or numbers.
        std::vector<std::uint32_t> options;
        std::size_t taken = 0;
    };

    /// The hashes of an object's last change, and of the reads since.
    struct Trail {
        std::uint64_t written = 0;
        std::uint64_t read = 0;
    };

    std::uint64_t name_of_state(const engine::Choice& choice);
    bool open_branch(const engine::Choice& choice, std::uint64_t state);
    void take(const engine::Task& task);

    std::uint32_t bound_;
    bool bound_mattered_ = false;
    bool diverged_ = false;
    std::vector<Branch> path_;
    std::unordered_map<std::uint64_t, std::uint32_t> fewest_preemptions_;

    std::size_t depth_ = 0;
    std::uint32_t preemptions_ = 0;
    /// For each task, a hash of its steps and of all that they depend on; 0 until it is first seen.
    std::vector<std::uint64_t> pasts_;
    std::uint64_t sum_of_pasts_ = 0;
    std::uint64_t last_past_ = 0;
    std::uint64_t last_global_step_ = 0;
    std::unordered_map<const void*, Trail> trails_;
};

}  // namespace verbsim::sim
