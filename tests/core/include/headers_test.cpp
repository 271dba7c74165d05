// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <gtest/gtest.h>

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

}  // namespace
}  // namespace verbsim::test
