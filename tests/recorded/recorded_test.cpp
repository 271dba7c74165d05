// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// verbsim against what a real Linux first reported of the modules in this folder.
#include <gtest/gtest.h>

#include <fstream>
#include <map>

#include "tests/support/command.hpp"
#include "tests/support/paths.hpp"

namespace verbsim::test {
namespace {

std::filesystem::path recorded(const std::string& file) {
    return source_root() / "tests/recorded" / file;
}

/// By case.
std::map<std::string, std::string> verdicts_of(const std::string& wanted) {
    std::ifstream table(recorded("verdicts.tsv"));
    std::string heading;
    std::getline(table, heading);
    std::map<std::string, std::string> verdicts;
    for (std::string module, name, kind; table >> module >> name >> kind;) {
        if (module == wanted) {
            verdicts[name] = kind;
        }
    }
    return verdicts;
}

TEST(Recorded, EachUseOfLocksGetsLinuxsFirstReport) {
    const auto verdicts = verdicts_of("locking");
    ASSERT_GE(verdicts.size(), 20);
    for (const auto& [name, kind] : verdicts) {
        const Outcome outcome = run_verbsim({"run", recorded("locking.c"), "--json", "--param", "name=" + name});
        ASSERT_EQ(outcome.status, kind == "clean" ? 0 : 1) << name << outcome;
        EXPECT_EQ(outcome.findings().empty() ? "clean" : outcome.findings().front().kind, kind) << name;
    }
}

TEST(Recorded, RandomNestingsHaveTheCyclesThatLinuxFinds) {
    auto ours = verdicts_of("nestings");
    ASSERT_EQ(ours.size(), 100);
    for (auto& [program, kind] : ours) {
        kind = "clean";
    }
    for (const ReportedFinding& finding : run_verbsim({"run", recorded("nestings.c"), "--json"}).findings()) {
        const std::string& lock = finding.locks.at(0);
        ours.at(lock.substr(0, lock.find('_'))) = finding.kind;
    }
    EXPECT_EQ(ours, verdicts_of("nestings"));
}

}  // namespace
}  // namespace verbsim::test
