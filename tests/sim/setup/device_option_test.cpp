// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <gtest/gtest.h>

#include <fstream>

#include "tests/support/command.hpp"
#include "tests/support/paths.hpp"

namespace verbsim::test {
namespace {

std::string consumer() {
    return source_root() / "tests/sim/setup/consumer.c";
}

TEST(DeviceOption, RefusesBadInputByItsCause) {
    const std::vector<std::pair<std::vector<std::string>, std::string>> cases{
        {{"rocee"}, "rocee"},
        {{""}, "--device takes"},
        {{"roce:"}, "the name after the colon"},
        {{"roce:a%s"}, "the name after the colon"},
        {{"roce:a", "iwarp:a"}, "two devices are to be named a"},
        {{"roce", "roce:roce0"}, "the name roce0"},
        {{"absent.c"}, "absent.c"},
        {std::vector<std::string>(65, "roce"), "at most 64"},
    };
    for (const auto& [devices, cause] : cases) {
        std::vector<std::string> arguments{"run", consumer()};
        for (const std::string& device : devices) {
            arguments.insert(arguments.end(), {"--device", device});
        }
        const Outcome outcome = run_verbsim(arguments);
        EXPECT_EQ(outcome.status, 2) << outcome;
        EXPECT_NE(outcome.err.find(cause), std::string::npos) << outcome;
    }
}

TEST(DeviceOption, ListShowsTheProfiles) {
    EXPECT_EQ(run_verbsim({"list", "--json"}).field("/devices/1/name"), "iwarp");
    EXPECT_NE(run_verbsim({"list"}).out.find("rxe-like"), std::string::npos);
}

TEST(DeviceOption, AScheduleReplaysOnItsDevicesUntilAProfileChanges) {
    const TemporaryFolder folder;
    const auto write_profile = [&](const std::string& rest) {
        std::ofstream(folder.path() / "mine.toml") << "version = 1\nbase = \"roce\"\n" << rest;
    };
    write_profile("");
    const std::string driver = source_root() / "tests/core/rdma/device/toy_driver.c";
    const Outcome found = run_verbsim(
        {"explore", consumer(), "--device", "mine.toml:m0", "--device", "iwarp", "--device", driver, "--param",
         "names=m0@eth0,iwarp0@eth1,toy0@eth0,", "--param", "bug=keep-pd", "--jobs", "1", "--json"},
        {.folder = folder.path()});
    ASSERT_EQ(found.kinds(), std::vector<std::string>{"leak"}) << found;
    const auto replay = [&] { return run_verbsim({"replay", folder.path() / found.findings().front().replay}); };
    EXPECT_EQ(replay().status, 0) << replay();

    write_profile("# Only a comment.\n");
    EXPECT_EQ(replay().status, 0) << replay();
    write_profile("[limits]\nmax_pd = 9\n");
    const Outcome refused = replay();
    EXPECT_EQ(refused.status, 2);
    EXPECT_NE(refused.err.find("mine.toml has changed"), std::string::npos) << refused;
}

}  // namespace
}  // namespace verbsim::test
