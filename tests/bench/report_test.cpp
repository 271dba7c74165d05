// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <gmock/gmock.h>

#include "tests/support/command.hpp"
#include "tests/support/paths.hpp"

namespace verbsim::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

std::string saved_run(const std::string& value, const std::string& verdict) {
    return R"({"version": 1, "machine": "M", "rows": [{"name": "locks", "work": "W", "figure": "f", "value": )" +
           value + R"(, "verdict": ")" + verdict + R"("}]})";
}

TEST(BenchReport, ComparesTwoRunsAndRefusesOtherFiles) {
    TemporaryFolder folder;
    const std::string program = source_root() / "bench/run";
    const std::string before = folder.write("old run.json", saved_run("40", "met"));
    const std::string after = folder.write("new.json", saved_run("50", "missed"));
    EXPECT_THAT(run_program({program, "--compare", before, after}).out,
                ContainsRegex(R"(locks +\| 40 ns \| 50 ns \| \+25.0% .* missed \(was met\))"));

    for (const std::string& text :
         {std::string("{"), std::string("[]"), saved_run("\"fast\"", "met"), saved_run("1, \"unit\": 5", "met"),
          saved_run("1, \"members\": [1]", "met"), std::string(100'000, '[')}) {
        const Outcome refused = run_program({program, "--compare", before, folder.write("bad.json", text)});
        EXPECT_EQ(refused.status, 2) << refused;
        EXPECT_THAT(refused.err, HasSubstr("bad.json"));
    }
    EXPECT_THAT(run_program({program, "--show", "/dev/zero"}).err, HasSubstr("limit of 16 MiB"));
    EXPECT_THAT(run_program({program, "--list", "serch"}).err, HasSubstr("did you mean search?"));
    const Outcome full = run_program({"sh", "-c", R"("$0" --show "$1" >/dev/full)", program, before});
    EXPECT_EQ(full.status, 2) << full;
}

}  // namespace
}  // namespace verbsim::test
