// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/support/exec.hpp"
#include "tests/support/paths.hpp"

namespace verbsim::test {
namespace {

using testing::HasSubstr;

class NewProvider : public testing::Test {
protected:
    void SetUp() override {
        VERBSIM_SKIP_WITHOUT_NAMESPACES();
        ASSERT_EQ(run_verbsim({"new", "acme"}, {.folder = folder.path()}).status, 0);
    }

    Outcome on_acme(const std::string& script, std::vector<std::string> environment = {}) {
        return run_exec({"--device", "acme"}, script, Privilege::root,
                        {.folder = folder.path(), .environment = std::move(environment)});
    }

    void edit(const std::string& command, const std::string& file) {
        ASSERT_EQ(run_program({"sed", "-i", command, "acme/provider/" + file}, {.folder = folder.path()}).status, 0);
    }

    static std::string both_ends(const std::string& program) {
        return program + " & await_tcp 18515; " + program + " 192.0.2.1; wait $!; ";
    }

    // NOLINTNEXTLINE(cppcoreguidelines-non-private-member-variables-in-classes)
    TemporaryFolder folder;
};

// One test, since building the driver and its model takes longer than any of its parts.
TEST_F(NewProvider, ServesStockProgramsOrSaysWhyNot) {
    const Outcome ran =
        on_acme(both_ends("ibv_rc_pingpong -g 1 -n 20 -c -e") + both_ends("ibv_ud_pingpong -g 1 -n 20 -s 512 -c -e") +
                "rping -s -a 192.0.2.1 -C 3 -V & await_cm 7174; rping -c -a 192.0.2.1 -C 3 -V -v; wait $!");
    EXPECT_EQ(ran.status, 0) << ran;
    EXPECT_THAT(ran.out, HasSubstr("rdma-ping-2"));

    edit("1a #define PLAIN(address, value) (*(volatile unsigned int *)(address) = (value))", "provider.h");
    edit("s/mmio_write32(/PLAIN(/", "provider.h");
    const Outcome stored = on_acme(both_ends("ibv_rc_pingpong -g 1 -n 20 -c -e"));
    EXPECT_EQ(stored.status, 0) << stored;

    folder.write("other/map", "IBVERBS_PRIVATE_59 { global: *; };");
    folder.write("other/empty.c", "int nothing;");
    run_program({"gcc", "-shared", "empty.c", "-Wl,--version-script=map", "-o", "libibverbs.so.1"},
                {.folder = folder.path() / "other"});
    const Outcome refused = on_acme("true", {"LD_LIBRARY_PATH=" + (folder.path() / "other").string()});
    EXPECT_EQ(refused.status, 2);
    EXPECT_THAT(refused.err, HasSubstr("other/libibverbs.so.1 has IBVERBS_PRIVATE_59"));

    edit("2i oops", "cq.c");
    const Outcome broken = on_acme("true");
    EXPECT_EQ(broken.status, 2);
    EXPECT_THAT(broken.err, HasSubstr("provider/cq.c:2"));
}

Outcome build_and_run(const std::string& file, std::vector<std::string> more) {
    const TemporaryFolder folder;
    more.insert(more.begin(), {"gcc", "-D_GNU_SOURCE", "-fms-extensions", "-I" + source_root().string(),
                               "-I" + (source_root() / "drivers/provider/include").string(), "-o", "program",
                               source_root() / "tests/drivers/provider" / file});
    const Outcome built = run_program(more, {.folder = folder.path()});
    return built.status != 0 ? built : run_program({folder.path() / "program"});
}

TEST(ProviderHeaders, HaveTheLayoutsOfLibibverbs) {
    const Outcome outcome = build_and_run("layout.c", {"-libverbs"});
    EXPECT_EQ(outcome.status, 0) << outcome;
}

TEST(MappedRegisters, TakeEveryPlainMoveAndLeaveOtherFaultsToTheProgram) {
    const Outcome outcome = build_and_run("moves.c", {source_root() / "uapi/bridge/preload/register_faults.c"});
    EXPECT_EQ(outcome.status, 0) << outcome;
    EXPECT_THAT(outcome.err, HasSubstr("only a plain move"));
}

}  // namespace
}  // namespace verbsim::test
