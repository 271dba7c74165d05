// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The memory model's reports, and its verdicts on material from outside the project.
#include <gmock/gmock.h>

#include <sstream>

#include "sim/support/strings.hpp"
#include "tests/support/command.hpp"
#include "tests/support/paths.hpp"

namespace verbsim::test {
namespace {

using testing::HasSubstr;

TEST(WeakMemory, AReportNamesTheAccessesAndTheBarrierAndReplays) {
    const TemporaryFolder out;
    for (const auto& [idiom, bug, what, barrier] :
         {std::array{"flag", "1", "two stores have been", "smp_wmb()"},
          std::array{"flag", "2", "two loads have been", "smp_rmb()"},
          std::array{"dekker", "1", "a store and a later load have been", "smp_mb()"}}) {
        const Outcome outcome =
            run_verbsim({"explore", source_root() / "tests/core/check/weak_memory.c", "--json", "--out", out.path(),
                         "--param", std::string("idiom=") + idiom, "--param", std::string("bug=") + bug});
        ASSERT_EQ(outcome.status, 1) << outcome;
        EXPECT_THAT(outcome.field("/findings/0/summary"), HasSubstr(what));
        EXPECT_THAT(outcome.field("/findings/0/advice"), HasSubstr(barrier));
        const Outcome again = run_verbsim({"replay", outcome.field("/findings/0/replay"), "--json"});
        EXPECT_EQ(again.field("/findings/0/summary"), outcome.field("/findings/0/summary"));
    }
}

TEST(WeakMemory, LinuxsLitmusTestsHold) {
    VERBSIM_SKIP_WITHOUT_LINUX();
    const Outcome outcome =
        run_program({source_root() / "tests/core/check/litmus.py", program_folder() / "verbsim", linux_tree()});
    EXPECT_EQ(outcome.status, 0) << outcome;
}

TEST(WeakMemory, EachRowOfTheRingDriverHolds) {
    VERBSIM_SKIP_WITHOUT_SHARED();
    const TemporaryFolder out;
    std::istringstream table(contents_of(shared_root() / "ring-driver/cases.tsv"));
    std::string row;
    for (std::getline(table, row); std::getline(table, row);) {
        const std::vector<std::string_view> cells = sim::split(row, '\t');
        const std::vector<std::string_view> words = sim::split(cells.at(1), ' ');
        std::vector<std::string> arguments(words.begin(), words.end());
        arguments.insert(arguments.end(), {"--json", "--out", out.path()});
        const Outcome outcome = run_verbsim(arguments, {.folder = shared_root() / "ring-driver"});
        ASSERT_EQ(std::to_string(outcome.status), cells.at(2)) << row << outcome;
        if (outcome.status != 0) {
            EXPECT_THAT(sim::split(cells.at(3), '|'), testing::Contains(outcome.kinds().at(0))) << row;
        }
    }
}

}  // namespace
}  // namespace verbsim::test
