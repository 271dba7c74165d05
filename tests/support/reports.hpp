// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace verbsim::test {

struct SampleReport {
    std::string name;
    std::string kind;
    /// Joined by semicolons.
    std::string locks;
    /// Words that one of the assumptions has; empty if there must be no assumption.
    std::string assumed;
    std::string text;
};

/// The files in tests/sim/reader/reports, whose line after the licence is "KIND | LOCKS | ASSUMED".
/// Those in "dumps" have "STUCK FUNCTIONS | LOCKS OF THE CIRCLE | SAID" there.
std::vector<SampleReport> sample_reports(const std::string& folder = "reports");
std::vector<SampleReport> all_samples();

/// Reads any input as a report, and says what is wrong with the result: empty if it is refused, or if the module has
/// nothing outside comments and strings but the emitter's own words and identifiers that end in an underscore.
std::string check_reading(std::string_view input);

}  // namespace verbsim::test
