// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <gmock/gmock.h>

#include "tests/support/command.hpp"
#include "tests/support/paths.hpp"

namespace verbsim::test {
namespace {

TEST(ModuleHeaders, EachCompilesAloneWithoutWarnings) {
    const std::filesystem::path include = source_root() / "core/include";
    const std::filesystem::path rdma = source_root() / "core/rdma/include";
    std::vector<std::string> command{"gcc",
                                     "-std=gnu11",
                                     "-nostdinc",
                                     "-fno-builtin",
                                     "-Wall",
                                     "-Werror",
                                     "-fsyntax-only",
                                     "-DMODULE",
                                     "-DKBUILD_MODNAME=\"alone\"",
                                     "-I" + include.string(),
                                     "-I" + rdma.string(),
                                     "-include",
                                     "linux/kconfig.h"};
    TemporaryFolder folder;
    int headers = 0;
    for (const std::string& file : source_files("core")) {
        const bool is_rdma = file.starts_with("core/rdma/include/");
        if (file.ends_with(".h") && (is_rdma || file.starts_with("core/include/"))) {
            const std::string header = (source_root() / file).lexically_relative(is_rdma ? rdma : include);
            command.push_back(folder.write(header + ".c", "#include <" + header + ">\n"));
            ++headers;
        }
    }
    ASSERT_GT(headers, 0);
    const Outcome outcome = run_program(command);
    EXPECT_EQ(outcome.status, 0) << outcome;
}

TEST(ModuleHeaders, AnAssertionFailsTheBuildAsItWouldWithKbuild) {
    TemporaryFolder folder;
    const auto run_with = [&](const std::string& statement) {
        return run_verbsim({"run", folder.write("asserts.c", R"(#include <linux/module.h>
static int asked;
module_param(asked, int, 0444);
static inline int sum_to(int last) { int sum = 0; while (last) sum += last--; return sum; }
static int start(void) { )" + statement + R"( return 0; }
module_init(start);
)")});
    };
    const Outcome proved = run_with(
        "BUILD_BUG_ON(sum_to(4) != 10); if (sum_to(3) != 6) BUILD_BUG();"
        "asked = min(asked & 7, 4U) + min(sum_to(2), 9U);");
    EXPECT_EQ(proved.status, 0) << proved;
    for (const auto& [statement, message] : {std::pair{"BUILD_BUG_ON(sum_to(4) == 10);", "BUILD_BUG_ON failed"},
                                             {"BUILD_BUG_ON(asked);", "BUILD_BUG_ON failed"},
                                             {"if (asked) BUILD_BUG();", "BUILD_BUG failed"},
                                             {"asked = min(asked, 4U);", "signedness error"}}) {
        const Outcome refused = run_with(statement);
        EXPECT_EQ(refused.status, 2) << statement;
        EXPECT_THAT(refused.err, testing::HasSubstr(message));
    }
}

}  // namespace
}  // namespace verbsim::test
