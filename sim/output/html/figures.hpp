// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <string>
#include <vector>

#include "sim/output/html/sources.hpp"
#include "sim/output/places.hpp"
#include "sim/output/timeline.hpp"

/// The pictures of a finding. Each is markup, and is empty if the finding has nothing of its sort.
namespace verbsim::sim::html {

/// The width of a character in a figure, in pixels.
inline constexpr double letter_width = 7.3;

struct Subject {
    const Finding& finding;
    /// They are numbered from 1 in every figure, as in the text report.
    std::vector<Moment> moments;
    /// Up to the finding.
    Timeline timeline;
    std::uint64_t last_step;
    Places places;
    Sources& sources;
};

std::string swim_lanes(const Subject& subject);
std::string wait_for_cycle(const Subject& subject);
std::string lock_order(const Subject& subject);

}  // namespace verbsim::sim::html
