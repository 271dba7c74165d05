// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/support/command.hpp"
#include "tests/support/paths.hpp"

namespace verbsim::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

fs::path hardware_folder() {
    return source_root() / "tests/drivers/hardware";
}

/// The line of driver.c below the comment that has these words; empty if none has.
std::string line_marked(const std::string& words) {
    const std::string text = contents_of(hardware_folder() / "driver.c");
    const std::size_t at =
        text.find(" " + words + " ") != std::string::npos ? text.find(" " + words + " ") : text.find(" " + words + ",");
    return at == std::string::npos
               ? ""
               : std::to_string(std::count(text.begin(), text.begin() + static_cast<std::ptrdiff_t>(at), '\n') + 2);
}

Outcome run_with_bug(const std::string& bug, std::vector<std::string> arguments, const TemporaryFolder& out) {
    arguments.insert(arguments.end(), {"driver.c", "--device", "model", "--param", "bug=" + bug, "--jobs", "1",
                                       "--json", "--out", out.path()});
    return run_verbsim(arguments, {.folder = hardware_folder()});
}

void expect_finding_at_mark(const std::string& bug, const Outcome& outcome) {
    ASSERT_EQ(outcome.status, 1) << bug << outcome;
    EXPECT_EQ(outcome.field("/findings/0/site/line"), line_marked(bug + " is " + outcome.kinds().front()))
        << bug << outcome;
    EXPECT_THAT(outcome.field("/findings/0/site/file"), HasSubstr("driver.c")) << bug;
}

TEST(Hardware, EachBugIsFoundAtItsLine) {
    const TemporaryFolder out;
    for (const char* bug : {"wild_address", "no_master",    "twice",        "early_unmap",     "overrun",
                            "direction",    "free_mapped",  "free_claimed", "free_before_irq", "free_irq_twice",
                            "keep_irq",     "keep_vectors", "keep_regions", "keep_mapping",    "keep_coherent",
                            "not_enabled",  "past_the_bar", "unaligned",    "dereference",     "after_unmap"}) {
        expect_finding_at_mark(bug, run_with_bug(bug, {"explore", "--schedules", "500"}, out));
    }
}

TEST(FaultSweep, FindsWhatOnlyAFaultShowsAndReplaysIt) {
    const TemporaryFolder out;
    for (const auto& [bug, type] :
         std::vector<std::pair<std::string, std::string>>{{"half_a_loop", "allocation"},
                                                          {"no_unmap", "dma-mapping"},
                                                          {"missed_unwind", "interrupt-request"},
                                                          {"double_free", "firmware-command"},
                                                          {"endless_poll", "removal"},
                                                          {"no_timeout", "lost-interrupt"},
                                                          {"early_irq", "spurious-interrupt"}}) {
        EXPECT_EQ(run_with_bug(bug, {"run"}, out).status, 0) << bug;
        const Outcome outcome = run_with_bug(bug, {"run", "--faults"}, out);
        expect_finding_at_mark(bug, outcome);
        if (bug != "double_free" && bug != "no_timeout") {
            EXPECT_EQ(outcome.field("/findings/0/fault/type"), type) << outcome;
        }
        if (const std::string line = line_marked(bug + " follows"); !line.empty()) {
            EXPECT_EQ(outcome.field("/findings/0/fault/site/line"), line) << outcome;
        }
        const Outcome again = run_verbsim({"replay", outcome.field("/findings/0/replay"), "--json"});
        EXPECT_EQ(again.status, 0) << again;
        EXPECT_EQ(again.field("/findings/0/summary"), outcome.field("/findings/0/summary"));
    }
}

TEST(FaultSweep, IsRefusedWhereItCannotApply) {
    for (const std::vector<std::string>& arguments :
         {std::vector<std::string>{"repro", "iwpm-hello", "--faults"},
          std::vector<std::string>{"run", "iwpm-hello", "--faults", "--engine", "threaded"}}) {
        const Outcome outcome = run_verbsim(arguments);
        EXPECT_EQ(outcome.status, 2);
        EXPECT_THAT(outcome.err, HasSubstr("--faults is for"));
    }
}

TEST(FaultSweep, TheSuiteUnwindsQuietly) {
    const Outcome outcome = run_verbsim({"conform", "roce", "--faults", "--schedules", "2", "--jobs", "1", "--json"});
    EXPECT_EQ(outcome.status, 0) << outcome;
    EXPECT_GT(std::stoi(outcome.field("/faults")), 20);
}

TEST(Model, IsPartOfAScheduleAndIsRefusedWithACause) {
    TemporaryFolder folder;
    const auto run_with_model = [&](const std::string& text) {
        folder.write("my card/model/card.cpp", text);
        return run_verbsim({"run", "my card", "--json"}, {.folder = folder.path()});
    };
    folder.write("my card/Kbuild", "obj-m := card.o\n");
    folder.write("my card/card.c", "#include <linux/module.h>\nint init_module(void) { return WARN_ON(1); }\n");

    Outcome outcome = run_with_model("int broken = ;\n");
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr("card.cpp:1:"));
    outcome = run_with_model("#include <stdlib.h>\nvoid* state() { return malloc(1); }\n");
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, testing::ContainsRegex("malloc, used at .*card.cpp:2"));
    outcome = run_with_model("int nothing;\n");
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr("VERBSIM_MODEL"));

    const std::string model = R"(#include "drivers/hardware/pci.hpp"
        using namespace verbsim::hardware;
        struct Card : PciDevice {
            explicit Card(Slot& slot) : PciDevice(slot, {.vendor = 1}) {}
            std::uint64_t read(Register) override { return 0; }
            void write(Register, std::uint64_t) override {}
            void reset() override {}
        };
        VERBSIM_MODEL(Card))";
    const std::string schedule = run_with_model(model).field("/findings/0/replay");
    EXPECT_EQ(run_verbsim({"replay", schedule}, {.folder = folder.path()}).status, 0);
    folder.write("my card/model/card.cpp", model + "\n// changed\n");
    outcome = run_verbsim({"replay", schedule}, {.folder = folder.path()});
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr("hardware model"));
}

}  // namespace
}  // namespace verbsim::test
