// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <unordered_set>

#include "core/base/random.hpp"
#include "sim/commands/fuzz/fuzzer.hpp"

namespace verbsim::sim {

/// Looks for the hang that a warning about the order of locks predicts.
///
/// The warning needs only that each path has run at some time. The hang needs them at once and on one object, and for
/// readers a writer too. So this varies the warning's workload, mostly by giving its steps to more tasks, and stalls
/// whoever is about to take the second lock of a pair, as DeadlockFuzzer does (Joshi and others, PLDI 2009).
class HangSearch final : Feedback {
public:
    /// The warning's workload should have been shrunk. `want_sites` are its finding's, and may not be empty.
    HangSearch(Fuzzer& fuzzer, Discovery warning, std::vector<Site> want_sites, std::uint64_t seed);

    /// Goes on from where it was until a task hangs at one of those sites in a new way, or the time is up. Variations
    /// borrow from `donors`, of which there must be one.
    std::optional<Discovery> run(std::span<const Workload> donors, double seconds);

    [[nodiscard]] std::uint64_t runs() const { return runs_; }

private:
    void on_feature(std::uint64_t feature) override;
    void on_block(Site /*site*/, std::uint64_t edge) override { on_feature(edge); }

    const Workload& draw_workload();
    Workload with_another_task(Workload workload);
    Trial draw_trial();

    Fuzzer& fuzzer_;
    Discovery warning_;
    std::vector<Site> want_sites_;
    Random random_;
    /// Each gives the warning, and reached something that the earlier ones did not.
    std::vector<Workload> workloads_;
    std::unordered_set<std::uint64_t> features_;
    std::unordered_set<FindingKey> hangs_;
    std::uint64_t runs_ = 0;
};

}  // namespace verbsim::sim
