// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <gmock/gmock.h>

#include <set>
#include <sstream>

#include "tests/support/command.hpp"
#include "tests/support/paths.hpp"

namespace verbsim::test {
namespace {

using testing::HasSubstr;

TEST(IwpmHello, ShowsTheWarningAndBothHangsEachWithItsOwnReplay) {
    const TemporaryFolder folder;
    const Outcome outcome = run_verbsim({"repro", "iwpm-hello", "--json"}, {.folder = folder.path()});
    ASSERT_EQ(outcome.status, 0) << outcome;
    const auto findings = outcome.findings();
    EXPECT_EQ(findings.at(0).kind, "recursive-locking");
    EXPECT_THAT(findings.at(0).locks, testing::ElementsAre("&rdma_nl_types[idx].sem"));
    EXPECT_EQ(outcome.field("/findings/0/confirmed"), "true");

    std::map<std::string, std::string> replays_by_awaited_lock;
    for (const ReportedFinding& finding : findings) {
        if (finding.kind == "deadlock") {
            replays_by_awaited_lock[finding.locks.at(0)] = finding.replay;
        }
    }
    ASSERT_THAT(replays_by_awaited_lock,
                testing::ElementsAre(testing::Key("&rdma_nl_types[idx].sem"), testing::Key("nlk_cb_mutex-RDMA")));
    for (const auto& [lock, file] : replays_by_awaited_lock) {
        std::set<std::string> endings;
        for (int round = 0; round < 100; ++round) {
            const Outcome replay = run_verbsim({"replay", file, "--json"}, {.folder = folder.path()});
            ASSERT_EQ(replay.status, 0) << replay;
            ASSERT_EQ(replay.findings().back().locks.at(0), lock);
            endings.insert(replay.field("/findings"));
        }
        EXPECT_EQ(endings.size(), 1U);
    }
}

TEST(IwpmHello, ReportIsPlainNarrowAndEndsWithTheReplayCommand) {
    const Outcome outcome = run_verbsim({"repro", "iwpm-hello"});
    for (const char* part : {"CPU1", "waits for [1]", "waits behind [2]",
                             "rdma_nl_rcv_msg core/rdma/netlink.cpp:", "From the same cause"}) {
        EXPECT_THAT(outcome.out, HasSubstr(part));
    }
    EXPECT_THAT(outcome.out, testing::Not(HasSubstr("\033")));
    std::istringstream lines(outcome.out);
    std::string last;
    for (std::string line; std::getline(lines, line); last = line) {
        EXPECT_TRUE(line.size() <= 72 || line.find("Replay:") != std::string::npos) << line;
    }
    EXPECT_THAT(last, HasSubstr(" replay out/iwpm-hello"));
}

class BuiltInBug : public testing::TestWithParam<const char*> {};

TEST_P(BuiltInBug, ReproducesAndIsGoneWithItsFix) {
    const Outcome bug = run_verbsim({"repro", GetParam()});
    EXPECT_EQ(bug.status, 0) << bug;
    const Outcome fixed = run_verbsim({"explore", GetParam(), "--fix", GetParam(), "--json"});
    EXPECT_EQ(fixed.status, 0) << fixed;
    EXPECT_EQ(fixed.field("/schedules"), "10000");
    EXPECT_EQ(run_verbsim({"repro", GetParam(), "--fix", "all", "--schedules", "100"}).status, 1);
}

INSTANTIATE_TEST_SUITE_P(Gallery, BuiltInBug,
                         testing::Values("iwpm-hello", "iwpm-mapping", "mthca-cq-order", "ipoib-vlan-rwsem",
                                         "ipoib-flush-trylock", "cm-unlock-irq", "srp-remove-work", "mlx5-mw-srcu",
                                         "mlx5-mr-live", "nvmet-handler-mutex"));

TEST(Gallery, WarningsThatCannotHangAreNotConfirmed) {
    EXPECT_THAT(run_verbsim({"repro", "nvmet-handler-mutex"}).out, HasSubstr("not confirmed in 10,000 schedules"));
    const Outcome outcome = run_verbsim({"explore", "ipoib-vlan-rwsem", "--param", "writer=0", "--json"});
    EXPECT_THAT(outcome.kinds(), testing::Each("circular-locking"));
    EXPECT_EQ(outcome.field("/findings/0/confirmed"), "false");
}

}  // namespace
}  // namespace verbsim::test
