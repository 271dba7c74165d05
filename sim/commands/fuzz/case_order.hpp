// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <deque>
#include <string>
#include <vector>

#include "sim/search/fuzz/campaign.hpp"

namespace verbsim::sim {

/// Orders conformance cases so that those that reach a change come first. Only a run tells whether one does, but the
/// cases of an area run much the same code. So each area is tried, and then the one that has come nearest on average
/// goes on.
class CaseOrder {
public:
    /// Each is named AREA.CASE.
    explicit CaseOrder(const std::vector<std::string>& names);

    [[nodiscard]] std::size_t left() const;
    /// There must be one left.
    [[nodiscard]] const std::string& next() const { return areas_.front().cases.front(); }
    /// That one has run, and came so near.
    void pop(Nearness nearness);

private:
    struct Area {
        std::deque<std::string> cases;
        unsigned runs = 0;
        /// Summed over its runs.
        unsigned nearness = 0;
    };

    /// The best first. Each has a case left.
    std::vector<Area> areas_;
};

}  // namespace verbsim::sim
