// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Devices on a Linux tree's core: its software drivers, the fabric between them, and cards with models.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/support/exec.hpp"
#include "tests/support/whole_tree.hpp"

namespace verbsim::test {
namespace {

using testing::HasSubstr;

class TreeDevices : public testing::Test {
protected:
    void SetUp() override { VERBSIM_SKIP_UNLESS_LINUX_IS_NAMED(); }

    /// The first may have to compile the tree.
    [[nodiscard]] Options options() const { return {.folder = folder_.path(), .timeout_seconds = 1800}; }
    [[nodiscard]] std::filesystem::path path(const char* name) const { return folder_.path() / name; }

    Outcome on_tree(std::vector<std::string> arguments) {
        arguments.insert(arguments.end(), {"--linux", linux_tree()});
        return run_verbsim(arguments, options());
    }

private:
    TemporaryFolder folder_;
};

TEST_F(TreeDevices, TwoLinksTalkThroughALossyFabric) {
    for (const char* type : {"rxe", "siw"}) {
        const Outcome outcome = on_tree({"run", source_root() / "tests/linux/two_hosts.c", "--device", type, "--device",
                                         type, "--fabric", "drop=100%,after=12,limit=1", "--pcap", "frames.pcap"});
        EXPECT_EQ(outcome.status, 0) << outcome;
        EXPECT_THAT(outcome.out, HasSubstr("the fabric dropped 1 frames"));
        EXPECT_THAT(contents_of(path("frames.pcap")), HasSubstr(std::string(900, '\4')));
    }
}

TEST_F(TreeDevices, TheSuiteRunsOnBothSoftwareDrivers) {
    for (const char* type : {"rxe", "siw"}) {
        const Outcome outcome =
            on_tree({"conform", type, "--case", "device", "--case", "rdma.write-sizes", "--case", "unplug.idle"});
        EXPECT_EQ(outcome.status, 0) << outcome;
        EXPECT_THAT(outcome.out, HasSubstr("ok    unplug.idle"));
    }
}

TEST_F(TreeDevices, ACardsDriverGetsTheSameChecks) {
    const std::filesystem::path hardware = source_root() / "tests/drivers/hardware";
    for (const char* driver : {"driver.c", "managed.c"}) {
        const Outcome outcome = on_tree({"run", hardware / driver, "--device", hardware / "model"});
        EXPECT_EQ(outcome.status, 0) << outcome;
    }
    const Outcome leaked =
        on_tree({"run", hardware / "managed.c", "--device", hardware / "model", "--param", "bug=keep_block", "--json"});
    EXPECT_THAT(leaked.kinds(), testing::Contains("leak")) << leaked;
}

TEST_F(TreeDevices, ANewDriverConformsAndServesPrograms) {
    ASSERT_EQ(run_verbsim({"new", "acme"}, options()).status, 0);
    const Outcome conformed = on_tree({"conform", "acme", "--case", "rdma.write-sizes", "--case", "cm.private-data",
                                       "--case", "unplug.idle", "--schedules", "2", "--faults"});
    EXPECT_EQ(conformed.status, 0) << conformed;

    VERBSIM_SKIP_WITHOUT_NAMESPACES();
    const Outcome ran = run_exec(
        {"--linux", linux_tree(), "--device", "acme"},
        "rping -s -a 192.0.2.1 -C 3 -V & await_cm 7174; rping -c -a 192.0.2.1 -C 3 -V -v; wait $!\n"
        "ibv_rc_pingpong -g 1 -n 20 & await_tcp 18515; ibv_rc_pingpong -g 1 -n 20 192.0.2.1; wait $!\n"
        "ib_write_bw -x 1 -n 20 -p 18516 & await_tcp 18516; ib_write_bw -x 1 -n 20 -p 18516 192.0.2.1; wait $!",
        Privilege::root, options());
    EXPECT_EQ(ran.status, 0) << ran;
    EXPECT_THAT(ran.out, HasSubstr("rdma-ping-2"));
    EXPECT_THAT(ran.out, HasSubstr("20 iters in"));
    EXPECT_THAT(ran.out, HasSubstr("BW average"));
}

}  // namespace
}  // namespace verbsim::test
