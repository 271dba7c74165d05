// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <cstdint>
#include <vector>

#include "core/check/memory/access_sites.hpp"
#include "sim/search/strategies/stalling.hpp"
#include "sim/session/run.hpp"

namespace verbsim::sim {

/// How many steps each task took, by id.
using StepCounts = std::vector<std::uint32_t>;

/// The shape of one run, which the next ones will roughly share.
struct Profile {
    struct SharedObject {
        const void* object;
        StepCounts steps;
    };

    std::uint64_t steps = 1;
    StepCounts steps_by_task;
    /// Those that more than one task touched, in order of first use.
    std::vector<SharedObject> objects;
};

/// A hang that the validator says could happen.
struct Prediction {
    FindingKey key;
    std::vector<Site> hold_sites;
    std::vector<Site> want_sites;
};

/// What a search has learnt from the schedules that it has run.
struct Knowledge {
    check::AccessSites sites;
    Profile profile;
    /// A run that fuses unlocks has fewer steps that a strategy sees.
    Profile fused_profile;
    KnownStops stops;
    /// Some run could have seen that a lock was held, so what a run that fuses unlocks leaves out can matter.
    bool locks_are_looked_at = false;
    DeviationPlan::Reordering reordering = DeviationPlan::Reordering::unlikely;
    std::vector<Prediction> predictions;
};

}  // namespace verbsim::sim
