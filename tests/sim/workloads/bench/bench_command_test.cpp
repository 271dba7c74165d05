// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <gmock/gmock.h>

#include "tests/support/command.hpp"
#include "tests/support/paths.hpp"

namespace verbsim::test {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::Not;

Outcome run_bench(std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), {"bench", "--param", "milliseconds=1"});
    return run_verbsim(arguments);
}

std::vector<std::string> column_of(const Outcome& outcome, const std::string& list, const std::string& key) {
    std::vector<std::string> values;
    for (std::string value;
         !(value = outcome.field("/bench/" + list + "/" + std::to_string(values.size()) + "/" + key)).empty();) {
        values.push_back(value);
    }
    return values;
}

TEST(BenchCommand, MeasuresWhatTheDeviceHasAndSkipsTheRest) {
    const Outcome roce = run_bench({"roce", "--json"});
    ASSERT_EQ(roce.status, 0) << roce;
    EXPECT_EQ(roce.field("/bench/skipped"), "[]");
    EXPECT_THAT(column_of(roce, "traffic", "name"), Contains("rc.read").Times(4));
    EXPECT_THAT(column_of(roce, "traffic", "name"), Contains("ud.send").Times(2)) << "up to the MTU";
    EXPECT_THAT(column_of(roce, "traffic", "messages_per_second"), Not(Contains("0")));
    EXPECT_THAT(column_of(roce, "control", "verb"), Contains("ib_create_qp"));

    const Outcome iwarp = run_bench({"iwarp"});
    EXPECT_EQ(iwarp.status, 0) << iwarp;
    EXPECT_THAT(iwarp.out, testing::ContainsRegex("rc.write +65536 "));
    EXPECT_THAT(iwarp.out, HasSubstr("Skipped rc.fetch-add: the device has no atomics."));
}

TEST(BenchCommand, CountsADriversLockAndItsOneWait) {
    const Outcome outcome =
        run_bench({"roce", source_root() / "tests/sim/workloads/bench/doorbell.c", "--case", "rc.send", "--json"});
    ASSERT_EQ(outcome.status, 0) << outcome;
    const auto classes = column_of(outcome, "locks", "class");
    const std::string row =
        "/bench/locks/" + std::to_string(std::find(classes.begin(), classes.end(), "doorbell_lock") - classes.begin());
    ASSERT_EQ(outcome.field(row + "/contentions"), "1") << outcome;
    EXPECT_GE(std::stoull(outcome.field(row + "/wait_ns")), 1'000'000U);
    EXPECT_GE(std::stoull(outcome.field(row + "/longest_hold_ns")), 1'000'000U);
    EXPECT_GT(std::stoull(outcome.field(row + "/acquisitions")), 8U);
}

TEST(BenchCommand, StopsAtAFailureAndRefusesBadUsage) {
    const Outcome outcome =
        run_bench({"roce", source_root() / "tests/sim/workloads/bench/doorbell.c", "--param", "refuse=1", "--json"});
    EXPECT_EQ(outcome.status, 1) << outcome;
    EXPECT_EQ(outcome.field("/bench/failed"), "rc.send");
    EXPECT_EQ(outcome.field("/bench/traffic"), "[]");

    EXPECT_THAT(run_bench({"roce", "--case", "rc.sned"}).err, HasSubstr("did you mean rc.send"));
    EXPECT_EQ(run_bench({"roce", "--fabric", "drop=1%"}).status, 2);
    EXPECT_EQ(run_bench({"no-such-driver"}).status, 2);
}

}  // namespace
}  // namespace verbsim::test
