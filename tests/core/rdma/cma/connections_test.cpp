// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <gmock/gmock.h>

#include "tests/support/command.hpp"
#include "tests/support/paths.hpp"

namespace verbsim::test {
namespace {

using testing::ContainsRegex;
using testing::ElementsAre;

class Connections : public testing::TestWithParam<const char*> {};

TEST_P(Connections, TheCompletionProbeMovesDataAndOnlyLeaksItsMappings) {
    VERBSIM_SKIP_WITHOUT_SHARED();
    const std::string probe = shared_root() / "reference/probes/kbyte_len.c";
    // It posts kernel pointers, which only a software device can take.
    const char* device = GetParam() == std::string("roce") ? "rxe-like" : "siw-like";
    const Outcome outcome = run_verbsim({"run", probe, "--device", device});
    for (const char* line : {"SEND length=101 post=0 . send: status=0 [^|]*. recv: status=0 opcode=128 byte_len=101",
                             "RDMA_WRITE length=101 post=0 . send: status=0",
                             "RDMA_READ length=101 post=0 . send: status=0", "4 DMA mappings"}) {
        EXPECT_THAT(outcome.out + outcome.err, ContainsRegex(line));
    }
    EXPECT_THAT(run_verbsim({"run", probe, "--device", device, "--json"}).kinds(), ElementsAre("leak"));
    EXPECT_THAT(run_verbsim({"run", probe, "--device", GetParam(), "--json"}).kinds(), testing::Contains("contract"));
}

TEST_P(Connections, TeardownShowsTheConsumersBugAndIsCleanWithItsFix) {
    const Outcome bug = run_verbsim({"repro", "connect-teardown", "--device", GetParam(), "--json"});
    EXPECT_EQ(bug.status, 0) << bug;
    EXPECT_THAT(bug.kinds(), testing::Each("use-after-free"));
    const Outcome fixed =
        run_verbsim({"explore", "connect-teardown", "--device", GetParam(), "--fix", "all", "--schedules", "5000"});
    EXPECT_EQ(fixed.status, 0) << fixed;
}

INSTANTIATE_TEST_SUITE_P(Transports, Connections, testing::Values("roce", "iwarp"));

}  // namespace
}  // namespace verbsim::test
