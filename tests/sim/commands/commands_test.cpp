// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <gmock/gmock.h>

#include "tests/support/command.hpp"
#include "tests/support/paths.hpp"

namespace verbsim::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using Words = std::vector<std::string>;

constexpr const char* racy_module = R"(#include <linux/kthread.h>
#include <linux/module.h>
static DECLARE_COMPLETION(done);
static int counter;
static int add(void *unused) { counter++; complete(&done); return 0; }
static int __init start(void)
{
    kthread_run(add, NULL, "adder");
    counter++;
    wait_for_completion(&done);
    pr_info("counter \033 %d", counter);
    WARN_ON(counter != 2);
    return 0;
}
module_init(start);
)";

void expect_refusal(Words arguments, const std::string& cause) {
    arguments.emplace_back("--json");
    const Outcome outcome = run_verbsim(arguments);
    EXPECT_EQ(outcome.status, 2) << outcome;
    EXPECT_THAT(outcome.err, HasSubstr(cause));
    EXPECT_THAT(outcome.field("/error"), HasSubstr(cause));
    EXPECT_EQ(outcome.field("/findings"), "[]");
}

TEST(CommandLine, AnswersHelpVersionAndList) {
    EXPECT_THAT(run_verbsim({"--help"}).out, HasSubstr("--schedules"));
    EXPECT_THAT(run_verbsim({"--version"}).out, testing::StartsWith("verbsim 0."));
    EXPECT_THAT(run_verbsim({"list"}).out, HasSubstr("iwpm-hello"));
    EXPECT_EQ(run_verbsim({"list", "--json"}).field("/scenarios/0/name"), "iwpm-hello");
}

TEST(CommandLine, TakesOptionsOnEitherSide) {
    EXPECT_EQ(run_verbsim({"--json", "explore", "--fix", "all", "iwpm-hello", "--schedules=7"}).field("/schedules"),
              "7");
}

TEST(CommandLine, NamesTheCauseOfBadUsage) {
    expect_refusal({}, "no command");
    expect_refusal({"explor"}, "did you mean");
    expect_refusal({"run"}, "TARGET");
    expect_refusal({"run", "iwpm-helo"}, "iwpm-hello");
    expect_refusal({"run", "iwpm-hello", "--fix", "iwpm-hallo"}, "iwpm-hello");
    expect_refusal({"run", "iwpm-hello", "--sed", "4"}, "--seed");
    expect_refusal({"run", "iwpm-hello", "--param", "x"}, "NAME=VALUE");
    expect_refusal({"explore", "iwpm-hello", "--schedules", "-1"}, "--schedules");
    expect_refusal({"explore", "iwpm-hello", "--jobs", "0"}, "--jobs");
    expect_refusal({"explore", "iwpm-hello", "--shard", "3/2"}, "--shard");
    expect_refusal({"explore", "iwpm-hello", "--preemptions", "1"}, "exhaustive");
    expect_refusal({"explore", "iwpm-hello", "--engine", "threaded"}, "`run`");
}

TEST(CommandLine, KeepsTheFindingsWhenSchedulesCannotBeWritten) {
    TemporaryFolder folder;
    const Outcome outcome = run_verbsim({"explore", "iwpm-hello", "--json", "--out", folder.write("file", "") / "out"});
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.field("/error"), HasSubstr("--out"));
    EXPECT_THAT(outcome.kinds(), testing::Contains("deadlock"));
}

TEST(Run, SaysThatInitFailed) {
    TemporaryFolder folder;
    const auto module = folder.write(
        "fails.c", "#include <linux/module.h>\nstatic int start(void) { return -ENODEV; }\nmodule_init(start);\n");
    EXPECT_THAT(run_verbsim({"run", module}).out, HasSubstr("-ENODEV"));
}

class ScheduleFiles : public testing::Test {
protected:
    void SetUp() override {
        folder.write("here/racy module.c", racy_module);
        const Outcome found = run_verbsim({"explore", "racy module.c", "--json"}, {.folder = folder.path() / "here"});
        ASSERT_THAT(found.kinds(), testing::ElementsAre("warning")) << found;
        name = found.findings()[0].replay;
        schedule = folder.path() / "here" / name;
    }

    fs::path edited(const std::string& from, const std::string& to) {
        std::string text = contents_of(schedule);
        return folder.write("here/out/edited", text.replace(text.find(from), from.size(), to));
    }

    TemporaryFolder folder;
    std::string name;
    fs::path schedule;
};

TEST_F(ScheduleFiles, ReplayWithTheLogAfterAMove) {
    fs::rename(folder.path() / "here", folder.path() / "there");
    const Outcome outcome = run_verbsim({"replay", folder.path() / "there" / name});
    EXPECT_EQ(outcome.status, 0) << outcome;
    EXPECT_THAT(outcome.out, HasSubstr("counter \\x1b 1"));
}

TEST_F(ScheduleFiles, ReadTheSameWithAByteOrderMarkAndCrlf) {
    EXPECT_EQ(run_verbsim({"replay", edited("{\n", "\xef\xbb\xbf{\r\n")}).status, 0);
}

TEST_F(ScheduleFiles, RefuseAChangedModule) {
    folder.write("here/racy module.c", std::string(racy_module) + "int more;\n");
    expect_refusal({"replay", schedule}, "has changed");
}

TEST_F(ScheduleFiles, FailWhenTheyEndOtherwise) {
    EXPECT_EQ(run_verbsim({"replay", edited("\"warning\"", "\"leak\"")}).status, 1);
}

TEST_F(ScheduleFiles, NameTheirDamage) {
    expect_refusal({"replay", edited("\"version\": ", "\"version\": 9")}, "version 9");
    expect_refusal({"replay", edited("\"turns\": [[", "\"turns\": [[-")}, "damaged");
    expect_refusal({"replay", folder.write("cut", contents_of(schedule).substr(0, 90))}, "cut short");
    expect_refusal({"replay", folder.write("empty", "")}, "empty");
    expect_refusal({"replay", folder.write("deep", std::string(100'000, '['))}, "nests");
    expect_refusal({"replay", folder.write("other", "{}")}, "no schedule file");
    expect_refusal({"replay", schedule, "--fix", "all"}, "--fix");
}

}  // namespace
}  // namespace verbsim::test
