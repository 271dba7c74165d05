// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <gmock/gmock.h>

#include "tests/support/command.hpp"

namespace verbsim::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

void expect_rows(const Outcome& outcome, std::initializer_list<const char*> rows) {
    for (const char* row : rows) {
        EXPECT_THAT(outcome.out, ContainsRegex(row));
    }
}

void expect_answer(const char* scenario, std::initializer_list<const char*> rows) {
    const Outcome outcome = run_verbsim({"repro", scenario});
    EXPECT_EQ(outcome.status, 0) << outcome;
    expect_rows(outcome, rows);
}

void expect_repaired(const char* scenario) {
    EXPECT_EQ(run_verbsim({"repro", scenario, "--fix", scenario}).status, 1);
    const Outcome search = run_verbsim({"explore", scenario, "--fix", scenario, "--schedules", "200"});
    EXPECT_EQ(search.status, 0) << search;
}

TEST(Questions, DrainUdFailsUnlessTheDriverDrainsOrTheCoreIsFixed) {
    expect_answer("drain-ud", {"rxe-like +RC +4 of 4", "rxe-like +UD +0 of 4", "hns-like +UD +0 of 4",
                               "mlx4-like +UD +4 of 4", "send queue: -22"});
    expect_repaired("drain-ud");
    expect_rows(run_verbsim({"repro", "drain-ud", "--fix", "drain-ud"}),
                {"roce +UD +4 of 4", "rxe-like +UD +4 of 4", "hns-like +UD +4 of 4"});
}

TEST(Questions, CurStateIsBelievedOrCompared) {
    expect_answer("cur-state",
                  {"rxe-like +RTR to RTS again +-EINVAL", "rxe-like +the same, with cur_qp_state = RTR +0",
                   "mlx4-like +the same, with cur_qp_state = RTR +0",
                   "hns-like +the same, with cur_qp_state = RTR +-EINVAL", "roce +state after a UD send fails +SQE",
                   "rxe-like +state after a UD send fails +ERR", "roce +the next send +success"});
}

TEST(Questions, ByteLenWorksOnRxeAndIsExposedByStrict) {
    expect_answer("byte-len", {"rxe-like +101 ", "mlx4-like +64 ", "strict +2779096485 "});
    expect_repaired("byte-len");
    EXPECT_EQ(run_verbsim({"run", "byte-len", "--device", "rxe-like"}).status, 0);
    EXPECT_THAT(run_verbsim({"run", "byte-len", "--device", "strict", "--json"}).kinds(),
                testing::ElementsAre("warning"));
}

TEST(Questions, FlushAccessNeedsTheCapability) {
    expect_answer("flush-caps", {"rxe-like +FLUSH_GLOBAL +yes +0", "hns-like +FLUSH_PERSISTENT +no +-EOPNOTSUPP",
                                 "IB_DEVICE_RDMA_FLUSH"});
    EXPECT_THAT(run_verbsim({"repro", "flush-caps", "--fix", "all", "--json"}).field("/answer"),
                HasSubstr("EOPNOTSUPP"));
}

}  // namespace
}  // namespace verbsim::test
