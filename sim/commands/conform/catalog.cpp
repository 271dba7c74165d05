// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/commands/conform/catalog.hpp"

#include <fnmatch.h>

#include <algorithm>

#include "core/base/text.hpp"
#include "sim/session/session.hpp"
#include "sim/support/strings.hpp"
#include "sim/support/suggest.hpp"
#include "sim/workloads/conform/suite.hpp"

namespace verbsim::sim {
namespace {

bool matches(const std::string& pattern, const CaseResult& result) {
    return result.name.starts_with(pattern + ".") || fnmatch(pattern.c_str(), result.name.c_str(), 0) == 0;
}

}  // namespace

std::vector<CaseResult> list_cases() {
    Setup setup;
    setup.targets = {suite_folder()};
    setup.parameters = {{"list", "1"}};
    Session session(setup);
    return cases_in(*session.record(Schedule{}));
}

std::vector<CaseResult> cases_in(const Recording& listing) {
    std::vector<CaseResult> cases;
    for (const LogLine& line : listing.log) {
        if (const auto fields = split(line.text, '\t'); fields.size() == 4 && fields[0] == "case") {
            cases.push_back({.name = std::string(fields[1]),
                             .rule = std::string(fields[3]),
                             .explored = fields[2] == "explored",
                             .is_long = fields[2] == "long"});
        }
    }
    return cases;
}

void select_cases(std::vector<CaseResult>& cases, const std::vector<std::string>& patterns) {
    for (const std::string& pattern : patterns) {
        if (std::none_of(cases.begin(), cases.end(), [&](const CaseResult& each) { return matches(pattern, each); })) {
            throw InputError("--case {} matches no case{}", pattern, did_you_mean(pattern, names_of(cases)));
        }
    }
    std::erase_if(cases, [&](const CaseResult& each) {
        return !patterns.empty() && std::none_of(patterns.begin(), patterns.end(),
                                                 [&](const std::string& pattern) { return matches(pattern, each); });
    });
}

std::vector<std::string> names_of(const std::vector<CaseResult>& cases) {
    std::vector<std::string> names;
    names.reserve(cases.size());
    for (const CaseResult& each : cases) {
        names.push_back(each.name);
    }
    return names;
}

}  // namespace verbsim::sim
