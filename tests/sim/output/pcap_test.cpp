// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/support/command.hpp"
#include "tests/support/paths.hpp"

namespace verbsim::test {
namespace {

using testing::HasSubstr;

constexpr std::size_t file_header_bytes = 24;

class Pcap : public testing::Test {
protected:
    /// Runs a module of tests/drivers/mock on two devices.
    Outcome capture(const char* command, const char* module, const char* file, std::vector<std::string> more = {}) {
        more.insert(more.begin(), {command, source_root() / "tests/drivers/mock" / module, "--device", "roce",
                                   "--device", "roce", "--pcap", file, "--json"});
        return run_verbsim(more, {.folder = folder_.path()});
    }

    std::string bytes_of(const char* file) { return contents_of(folder_.path() / file); }

    TemporaryFolder folder_;
};

TEST_F(Pcap, TheFaultsFollowFromTheSeed) {
    const std::string faults = "drop=10%,duplicate=10%,reorder=10%";
    ASSERT_EQ(capture("run", "reliable.c", "one", {"--fabric", faults}).status, 0);
    ASSERT_EQ(capture("run", "reliable.c", "other", {"--fabric", faults, "--seed", "2"}).status, 0);
    ASSERT_EQ(capture("explore", "reliable.c", "same", {"--fabric", faults, "--schedules", "2"}).status, 0);
    EXPECT_GT(bytes_of("one").size(), file_header_bytes);
    EXPECT_TRUE(bytes_of("one") == bytes_of("same"));
    EXPECT_FALSE(bytes_of("one") == bytes_of("other"));
}

TEST_F(Pcap, AReplayMeetsTheFaultsOfTheFailingSchedule) {
    const Outcome found =
        capture("explore", "operations.c", "found", {"--fabric", "drop=90%,after=20", "--schedules", "5"});
    ASSERT_EQ(found.status, 1) << found;
    const Outcome replayed =
        run_verbsim({"replay", found.findings().front().replay, "--pcap", "replayed"}, {.folder = folder_.path()});
    EXPECT_EQ(replayed.status, 0) << replayed;
    EXPECT_GT(bytes_of("found").size(), file_header_bytes);
    EXPECT_TRUE(bytes_of("found") == bytes_of("replayed"));
}

TEST_F(Pcap, RealThreadsAreCapturedAsTheyRun) {
    const Outcome outcome = capture("run", "reliable.c", "threads", {"--engine", "threaded", "--param", "faults=0"});
    EXPECT_EQ(outcome.status, 0) << outcome;
    EXPECT_GT(bytes_of("threads").size(), file_header_bytes);
}

TEST_F(Pcap, WiresharkReadsTheTrafficOfEveryOperation) {
    if (run_program({"sh", "-c", "command -v tshark"}).status != 0) {
        GTEST_SKIP() << "tshark is not installed";
    }
    ASSERT_EQ(capture("run", "operations.c", "all", {"--param", "large=0"}).status, 0);
    const auto frames = [&](const char* filter) {
        // These two guess that a payload is theirs.
        return run_program({"tshark", "-n", "-r", folder_.path() / "all", "--disable-protocol", "rpcordma",
                            "--disable-protocol", "infiniband.eoib", "-Y", filter});
    };
    EXPECT_THAT(frames("infiniband").out, HasSubstr("RC RDMA Read Request"));
    const Outcome undecoded = frames("_ws.malformed or not infiniband");
    EXPECT_EQ(undecoded.status, 0) << undecoded;
    EXPECT_EQ(undecoded.out, "");
}

TEST_F(Pcap, BadValuesAreNamed) {
    const Outcome misspelt = capture("run", "reliable.c", "unused", {"--fabric", "dorp=1%"});
    EXPECT_EQ(misspelt.status, 2);
    EXPECT_THAT(misspelt.field("/error"), HasSubstr("did you mean drop?"));
    const Outcome unwritable = capture("run", "reliable.c", ".", {"--param", "faults=0"});
    EXPECT_EQ(unwritable.status, 2);
    EXPECT_THAT(unwritable.field("/error"), HasSubstr("--pcap: cannot write"));
    EXPECT_TRUE(std::filesystem::is_empty(folder_.path()));
}

}  // namespace
}  // namespace verbsim::test
