// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/support/command.hpp"
#include "tests/support/paths.hpp"

namespace verbsim::test {
namespace {

TEST(KernelLog, HasHexDumpsAndCountsWhatALimitSuppressed) {
    const TemporaryFolder out;
    const Outcome outcome =
        run_verbsim({"run", source_root() / "tests/core/kernel/lib/log.c", "--json", "--out", out.path()});
    for (const char* line :
         {"rows 00000000: 6867666564636261 706f6e6d6c6b6a69\"", "rows 00000010: 71 72\"", "bare 6261 6463\"",
          "turn 0\"", "flood: 2 callbacks suppressed\"", "dump_stack() in task"}) {
        EXPECT_THAT(outcome.out, testing::HasSubstr(line));
    }
    EXPECT_THAT(outcome.out, testing::Not(testing::HasSubstr("turn 1")));
}

}  // namespace
}  // namespace verbsim::test
