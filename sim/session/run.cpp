// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/session/run.hpp"

#include <functional>

#include "core/base/random.hpp"

namespace verbsim::sim {

FindingKey key_of(const Finding& finding) {
    // Sums, because the order of locks and of sites depends on the schedule.
    std::uint64_t sum = finding.variant + finding.path;
    for (const std::string& lock : finding.locks) {
        sum += mix(1, std::hash<std::string>{}(lock));
    }
    for (const Site site : finding.other_sites) {
        sum += mix(2, site);
    }
    const bool has_own_site = finding.other_sites.empty() && !is_hang(finding.kind);
    return mix(mix(static_cast<std::uint64_t>(finding.kind), sum), has_own_site ? finding.origin.call.site : 0);
}

}  // namespace verbsim::sim
