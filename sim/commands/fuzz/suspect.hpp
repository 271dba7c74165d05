// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "sim/commands/fuzz/change.hpp"
#include "sim/commands/fuzz/fuzzer.hpp"
#include "sim/search/fuzz/reproduce.hpp"

namespace verbsim::sim {

/// A discovery in one state of a tree, with what it takes to look for it in another.
class Suspect {
public:
    /// A session, and which state of the tree it is of.
    struct Side {
        Fuzzer& fuzzer;
        bool is_after;
        /// Those that its campaign has learnt.
        std::vector<Site> racing_sites = {};
    };

    /// `side` is the one in which it was made.
    Suspect(Discovery discovery, const Side& side, const Change& change);

    /// Shrinks it on its own side, and works out how hard to look for it on another: many times as hard as it takes
    /// here.
    void calibrate(const Side& side, double seconds);
    /// Whether the side shows it: with a few runs until it has been calibrated. Adds those to `runs`.
    bool shows_on(const Side& side, std::uint64_t& runs) const;
    [[nodiscard]] std::vector<Site> racing_sites_on(const Side& side) const;
    /// Whether a finding on that side is this one.
    [[nodiscard]] std::function<bool(const Finding&)> test_on(const Side& side) const;

    /// The same, for looking across another change that ends in its own state.
    [[nodiscard]] Suspect across(const Change& change) const {
        Suspect copy = *this;
        copy.change_ = &change;
        return copy;
    }

    [[nodiscard]] const Discovery& discovery() const { return discovery_; }
    [[nodiscard]] const Finding& finding() const { return finding_; }
    [[nodiscard]] BriefFinding mention() const { return {finding_.kind, finding_.locks, finding_.summary, place_}; }
    /// Whether it takes more than nearly any schedule of its workload.
    [[nodiscard]] bool is_race() const { return is_race_; }
    /// Whether it shows so seldom on its own side that its absence from another says nothing.
    [[nodiscard]] bool is_too_rare() const { return is_too_rare_; }
    /// Whether it most likely is the bug that it looks like, since it takes a rare schedule or, like that, a fault.
    [[nodiscard]] bool is_likely_old() const {
        return (is_familiar() && is_race_) || (is_known_ && discovery_.trial.fault);
    }
    /// Whether it looks like a known bug of Linux's, or like a finding that has been judged already.
    [[nodiscard]] bool is_familiar() const { return is_known_ || discovery_.is_repeat; }

private:
    /// The likeliest first.
    template <class Item>
    using Ranking = std::vector<std::pair<int, Item>>;

    /// Where its workload can be stalled on a side, and the calls that could be its fault.
    struct Survey {
        std::set<Site> stops;
        Ranking<kernel::faults::Fault> faults;
        /// A few stops at the change, which may have done no more than delay a task.
        Ranking<Site> delays;
    };

    /// It leaves the session with the sites that race.
    [[nodiscard]] Survey survey_on(const Side& side) const;
    /// Adds those of the runner's latest survey.
    void add_faults(const Side& side, Ranking<kernel::faults::Fault>& faults) const;
    [[nodiscard]] Ranking<Site> stops_at_change(const Side& side, const std::set<Site>& stops) const;
    /// In lines, from a place of its own to a site of that side.
    [[nodiscard]] int distance(const Side& side, const Frame& own, Site site) const;
    void take_places(Fuzzer& fuzzer);
    /// Where a place of its own is on that side.
    [[nodiscard]] Frame moved_to(const Side& side, Frame place) const;
    /// Its workload on that side, with the races learnt there, and with each of the likeliest stalls and faults.
    [[nodiscard]] std::vector<Discovery> carried_to(const Side& side) const;

    Discovery discovery_;
    bool is_from_after_;
    const Change* change_;
    Finding finding_{};
    Frame place_;
    /// Empty if any will do.
    std::string caller_;
    std::array<Frame, 2> stalls_;
    /// The frames of the call that fails, innermost first.
    std::vector<Frame> fault_frames_;
    /// Empty until it has been calibrated.
    std::vector<Frame> racing_places_;
    unsigned tries_ = 16;
    bool is_race_ = true;
    bool is_too_rare_ = false;
    bool is_known_ = false;
};

}  // namespace verbsim::sim
