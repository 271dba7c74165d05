// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "sim/search/fuzz/shared_state.hpp"

namespace verbsim::sim {

/// What one job of a campaign tries next: which workload, where a task stalls, and which call fails. What has seldom
/// been tried comes first, and more so near the aim.
class Steering {
public:
    Steering(SharedState& shared, const CampaignOptions& options, Random& random)
        : shared_(shared), options_(options), random_(random) {}

    /// It names the place, so it may not be called during a run.
    Nearness nearness_of(Site site);
    /// A quicker one, which may, and which says false only for a place that is known to be far.
    [[nodiscard]] bool may_be_near(Site site) const {
        return options_.nearness &&
               shared_.nearness[site].load(std::memory_order_relaxed) != 1 + static_cast<int>(Nearness::far);
    }
    [[nodiscard]] bool is_known_as_nearest(Site site) const {
        return shared_.nearness[site].load(std::memory_order_relaxed) == 1 + static_cast<int>(Nearness::same_lines);
    }
    /// If either access is in a function that is aimed at, both are as near as can be from now on, and it says true. A
    /// lock that has gone matters where the other task is, which may be far away.
    bool note_race(Site first, Site second);
    void note_partner(Site site) { bring_near(site, Nearness::partner); }
    bool is_in_aim(Site site) { return own_nearness_of(site) >= Nearness::same_function; }
    /// A workload that has joined the corpus reaches it.
    void note_reached(Site block) { list(block, static_cast<std::size_t>(nearness_of(block))); }
    void note_chain(std::uint64_t chain) { list(chain, SharedState::chains); }

    /// The corpus may not be empty.
    const SharedState::Entry& draw_entry();

    /// For the draws that follow: the places of the runner's latest survey.
    void use_places(const TrialRunner& runner);
    /// One of no site if there is no place.
    StallPlan::Stall draw_stall();
    /// With `only_new`, none unless it has never been tried.
    std::optional<kernel::faults::Fault> draw_fault(bool only_new);

private:
    struct Place {
        std::uint64_t key;
        double weight;
        std::uint32_t visits;
        kernel::faults::Fault fault = {};
    };

    Nearness own_nearness_of(Site site);
    void list(Site block, std::size_t kind);
    void bring_near(Site site, Nearness nearness);
    /// Null for none.
    const Place* draw(const std::vector<Place>& places, SharedBytes& tries, bool only_new);
    /// 0 for any.
    Site draw_block();

    SharedState& shared_;
    const CampaignOptions& options_;
    Random& random_;
    std::size_t corpus_size_ = 0;
    std::array<std::size_t, SharedState::leads + 1> near_block_counts_{};
    std::vector<Place> stops_;
    std::vector<Place> fault_points_;
};

}  // namespace verbsim::sim
