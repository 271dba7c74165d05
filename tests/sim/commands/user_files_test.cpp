// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The user's files are safe, are read however they were saved, and reports name the user's things.
#include <gmock/gmock.h>

#include "tests/support/command.hpp"
#include "tests/support/paths.hpp"

namespace verbsim::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::Not;

std::string warning_module(const std::string& text) {
    return "#include <linux/module.h>\nstatic int __init start(void) { WARN(1, \"" + text +
           "\"); return 0; }\nmodule_init(start);\nMODULE_LICENSE(\"GPL\");\n";
}

class UserFiles : public testing::Test {
protected:
    UserFiles() {
        folder.write("a/bug.c", warning_module("first"));
        folder.write("b/bug.c", warning_module("second"));
        folder.write("report", "CPU0        CPU1\nlock(a)     lock(b)\nlock(b)     lock(a)\n");
    }

    Outcome verbsim(const std::vector<std::string>& words) { return run_verbsim(words, {.folder = folder.path()}); }
    std::string contents(const std::string& name) { return contents_of(folder.path() / name); }

    TemporaryFolder folder;
};

TEST_F(UserFiles, AnOutputReplacesOnlyAnEarlierOneOfItsKind) {
    const std::vector<std::vector<std::string>> commands{{"run", "a/bug.c", "--html"},
                                                         {"run", "a/bug.c", "--trace"},
                                                         {"run", "a/bug.c", "--pcap"},
                                                         {"repro", "report", "--emit"}};
    // At first it is the user's source, and then the output of the command before.
    folder.write("taken.c", "int precious;\n");
    for (std::vector<std::string> command : commands) {
        command.emplace_back("taken.c");
        const std::string before = contents("taken.c");
        const Outcome refused = verbsim(command);
        EXPECT_EQ(refused.status, 2) << refused;
        EXPECT_THAT(refused.err, HasSubstr("taken.c exists and is not"));
        EXPECT_EQ(contents("taken.c"), before);
        folder.write("taken.c", "");
        for (int round = 0; round < 2; ++round) {
            EXPECT_EQ(verbsim(command).err, "") << command[2];
        }
    }
    folder.write("taken.c", "/* my repair */\n" + contents("taken.c"));
    EXPECT_EQ(verbsim({"repro", "report", "--emit", "taken.c"}).status, 2);
    EXPECT_THAT(contents("taken.c"), HasSubstr("my repair"));
}

TEST_F(UserFiles, ARealCaptureIsKept) {
    verbsim({"run", "a/bug.c", "--pcap", "wire"});
    folder.write("wire", contents("wire") + "\x10\x20\x30\x6b and a frame");
    EXPECT_EQ(verbsim({"run", "a/bug.c", "--pcap", "wire"}).status, 2);
}

TEST_F(UserFiles, CoverageReplacesOnlyItsOwn) {
    for (const std::string name : {"coverage.info", "coverage/index.html", "coverage/notes"}) {
        fs::remove_all(folder.path() / "out");
        folder.write("out/" + name, "TN:\nSF:mine.c\n");
        EXPECT_EQ(verbsim({"run", "a/bug.c", "--coverage"}).status, 2) << name;
        EXPECT_EQ(contents("out/" + name), "TN:\nSF:mine.c\n");
    }
    fs::remove_all(folder.path() / "out");
    for (int round = 0; round < 2; ++round) {
        EXPECT_EQ(verbsim({"run", "a/bug.c", "--coverage"}).err, "");
    }
}

TEST_F(UserFiles, ModulesOfOneNameKeepTheirSchedules) {
    folder.write("out/bug-2.schedule", "my notes\n");
    for (int round = 0; round < 2; ++round) {
        EXPECT_EQ(verbsim({"run", "a/bug.c", "--json"}).field("/findings/0/replay"), "out/bug.schedule");
        EXPECT_EQ(verbsim({"run", "./b/bug.c", "--json"}).field("/findings/0/replay"), "out/bug-3.schedule");
    }
    EXPECT_EQ(contents("out/bug-2.schedule"), "my notes\n");
    EXPECT_THAT(verbsim({"replay", "out/bug.schedule"}).out, HasSubstr("first"));
    EXPECT_THAT(verbsim({"replay", "out/bug-3.schedule"}).out, HasSubstr("second"));
}

TEST_F(UserFiles, AScheduleReplaysBesideItsSourceAndNoOther) {
    verbsim({"run", "a/bug.c"});
    folder.write("mail/bug.schedule", contents("out/bug.schedule"));
    folder.write("mail/bug.c", contents("a/bug.c"));
    folder.write("a/bug.c", warning_module("edited"));
    EXPECT_EQ(verbsim({"replay", "mail/bug.schedule"}).status, 0);
    fs::remove_all(folder.path() / "a");
    EXPECT_EQ(verbsim({"replay", "mail/bug.schedule"}).status, 0);
    folder.write("mail/bug.c", contents("b/bug.c"));
    EXPECT_THAT(verbsim({"replay", "mail/bug.schedule"}).err, HasSubstr("has changed"));
}

TEST_F(UserFiles, TheFilesOfAModulesFolderMayBeSavedLoose) {
    folder.write("a/Kbuild", "obj-m := bug.o\n");
    verbsim({"run", "a"});
    fs::rename(folder.path() / "a", folder.path() / "mail");
    fs::rename(folder.path() / "out/bug.schedule", folder.path() / "mail/bug.schedule");
    EXPECT_EQ(verbsim({"replay", "mail/bug.schedule"}).status, 0);
}

TEST_F(UserFiles, SuppressionsMayHaveAnyLineEnding) {
    for (const std::string end : {"\n", "\r\n", "\r", "\r\r\n"}) {
        for (const auto& [pattern, status] : {std::pair("start", 0), std::pair("other", 1)}) {
            const std::string text = "# known" + end + "leak:probe" + end + "warning:" + pattern + end;
            std::string wide = "\xff\xfe";
            for (const char c : text) {
                wide += {c, '\0'};
            }
            for (const std::string& saved : {text, wide}) {
                folder.write("known", saved);
                EXPECT_EQ(verbsim({"run", "a/bug.c", "--suppressions", "known"}).status, status) << saved;
            }
        }
    }
}

std::string report_showing(const std::string& what) {
    return run_verbsim({"run", source_root() / "tests/sim/commands/names.c", "--param", "show=" + what}).out;
}

TEST(Names, AGuardIsNamedAndPlacedAsInTheSource) {
    const std::string report = report_showing("guard");
    EXPECT_THAT(report, HasSubstr("guard(mutex)(outer) ["));
    EXPECT_THAT(report, testing::ContainsRegex("guard\\(own\\)\\(inner\\) [^\n]*\n +in guard_both:"));
    EXPECT_THAT(report, Not(HasSubstr("class_")));
}

TEST(Names, ALockThatACallTakesIsNotShownAsItsArgument) {
    EXPECT_THAT(report_showing("inside"), HasSubstr("kmalloc() takes fs_reclaim"));
}

TEST(Names, OnlyAWarningThatComesOfARaceHasColumns) {
    EXPECT_THAT(report_showing("warning"), testing::AllOf(HasSubstr("WARN_ON"), Not(HasSubstr("CPU1"))));
    EXPECT_THAT(run_verbsim({"repro", "mlx5-mr-live"}).out, HasSubstr("CPU1"));
}

TEST(Names, ReproLeavesOutTheProseThatAPatchMayHaveMadeFalse) {
    EXPECT_THAT(run_verbsim({"repro", "drain-ud"}).out, HasSubstr("only if the driver helps"));
    const Outcome patched =
        run_verbsim({"repro", "drain-ud", "--patch", source_root() / "tests/sim/commands/drain_patch.c"});
    EXPECT_THAT(patched.out, testing::AllOf(HasSubstr("RC  0 of 4"), Not(HasSubstr("only if the driver helps"))));
}

}  // namespace
}  // namespace verbsim::test
