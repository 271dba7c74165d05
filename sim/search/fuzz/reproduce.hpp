// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <optional>

#include "sim/search/fuzz/campaign.hpp"

namespace verbsim::sim {

/// Shows one bug again, in the same session as it was found in or in another.
class Reproducer {
public:
    Reproducer(TrialRunner& runner, std::function<bool(const Finding&)> is_it)
        : runner_(runner), is_it_(std::move(is_it)) {}

    /// Runs the discovery's own trial and then others like it, at most `tries` in all, and leaves in it the first that
    /// shows the bug. Gives how many that took.
    std::optional<unsigned> retry(Discovery& discovery, unsigned tries, std::uint64_t seed);
    /// Takes out the steps and the stalls that the bug can do without, in at most so many seconds.
    void shrink(Discovery& discovery, double seconds);

    struct Rate {
        unsigned hits = 0;
        unsigned tries = 0;
    };
    /// Retries with new seeds until either bound is met. The discovery is left with a trial that shows it, if any did.
    Rate measure(Discovery& discovery, unsigned most_hits, unsigned most_tries);
    /// A race may have shown by luck. This looks for a stall at the finding with which it shows more often.
    void widen(Discovery& discovery);

    /// Of the last run that showed it.
    [[nodiscard]] const Schedule& schedule() const { return schedule_; }
    [[nodiscard]] const Finding& finding() const { return finding_; }
    [[nodiscard]] std::uint64_t runs() const { return runs_; }

private:
    bool shows(const Workload& workload, const Trial& trial);
    /// The few places in the code just before the finding's at which a task can be stalled, nearest first.
    std::vector<Site> stops_before_finding(const Discovery& discovery);

    TrialRunner& runner_;
    std::function<bool(const Finding&)> is_it_;
    Schedule schedule_;
    Finding finding_{};
    std::uint64_t runs_ = 0;
};

}  // namespace verbsim::sim
