// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/check/premise.hpp"

#include <fmt/core.h>

#include "core/check/checkers.hpp"

namespace verbsim::check {

void note_premise(Premise&& premise) {
    // A search shrinks a failing schedule, and few are left.
    constexpr std::size_t most_premises = 4;
    std::vector<Premise>& premises = Checkers::active().premises;
    if (premises.size() == most_premises) {
        premises.erase(premises.begin());
    }
    std::erase_if(premise.evidence, [](const Evidence& each) { return each.origin.call.site == 0; });
    premises.push_back(std::move(premise));
}

void add_premises(Finding& finding) {
    for (const Premise& premise : Checkers::active().premises) {
        if (finding.summary.find(premise.what) == std::string::npos) {
            finding.summary +=
                fmt::format("{} Before that, {}.", finding.summary.ends_with('.') ? "" : ".", premise.what);
            finding.advice = premise.advice + (finding.advice.empty() ? "" : " " + finding.advice);
        }
        finding.evidence.insert(finding.evidence.end(), premise.evidence.begin(), premise.evidence.end());
    }
}

}  // namespace verbsim::check
