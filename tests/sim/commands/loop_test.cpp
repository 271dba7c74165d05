// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// What helps between one edit and the next: patches, coverage, gdb, pictures and compile_commands.json.
#include <gmock/gmock.h>

#include "sim/support/strings.hpp"
#include "tests/support/command.hpp"
#include "tests/support/paths.hpp"

namespace verbsim::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

/// Two threads take two mutexes in opposite orders. A comment and a class name hold markup.
constexpr const char* crossed_locks = R"(#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/mutex.h>
static struct mutex pair[2];
static DECLARE_COMPLETION(done);
static int never;
module_param(never, int, 0);
static noinline void take(int first)
{
	mutex_lock(&pair[first]);
	mutex_lock(&pair[!first]); /* </pre><script>alert(1)</script> */
	if (never)
		pr_info("never\n");
	mutex_unlock(&pair[0]);
	mutex_unlock(&pair[1]);
}
static int other(void *unused)
{
	take(1);
	kthread_complete_and_exit(&done, 0);
}
static void unload(void)
{
}
static int start(void)
{
	mutex_init(&pair[0 > 1]);
	mutex_init(&pair[0 < 1]);
	kthread_run(other, NULL, "<b>\"other");
	take(0);
	wait_for_completion(&done);
	return 0;
}
module_init(start);
module_exit(unload);
)";

bool gdb_works() {
    return run_program({"gdb", "-batch", "-ex", "run", "-return-child-result", "true"}).status == 0;
}

class Loop : public testing::Test {
protected:
    Loop() { folder.write("crossed.c", crossed_locks); }

    Outcome verbsim(const std::vector<std::string>& arguments, const std::string& input = {}) {
        return run_verbsim(arguments, {.input = input, .folder = folder.path()});
    }

    std::string schedule_of_hang(std::vector<std::string> options = {}) {
        options.insert(options.end(), {"explore", "crossed.c", "--json", "--jobs", "1"});
        const Outcome outcome = verbsim(options);
        EXPECT_EQ(outcome.kinds().back(), "deadlock") << outcome;
        return outcome.findings().back().replay;
    }

    TemporaryFolder folder;
};

TEST_F(Loop, APatchIsPartOfTheSchedule) {
    folder.write("patch.c",
                 "#include <rdma/ib_verbs.h>\n"
                 "const char *ib_wc_status_msg(enum ib_wc_status status) { WARN_ON(1); return \"\"; }\n");
    folder.write("user.c",
                 "#include <linux/module.h>\n#include <rdma/ib_verbs.h>\n"
                 "static int start(void) { return ib_wc_status_msg(0)[0]; }\nmodule_init(start);\n");
    const Outcome patched = verbsim({"run", "user.c", "--patch", "patch.c", "--json"});
    ASSERT_EQ(patched.kinds(), std::vector<std::string>{"warning"}) << patched;
    EXPECT_THAT(patched.field("/notes"), HasSubstr("replaces ib_wc_status_msg"));
    EXPECT_EQ(verbsim({"replay", patched.findings()[0].replay}).status, 0);
    EXPECT_EQ(verbsim({"run", "user.c"}).status, 0);
}

TEST_F(Loop, APatchThatCannotApplyIsRefused) {
    folder.write("typo.c", "void ib_drain_sqq(void);\nvoid ib_drain_sqq(void) {}\n");
    folder.write("lock.c", "void msleep(unsigned);\nvoid msleep(unsigned time) {}\n");
    const Outcome typo = verbsim({"run", "crossed.c", "--patch", "typo.c"});
    EXPECT_EQ(typo.status, 2);
    EXPECT_THAT(typo.err, AllOf(HasSubstr("changes nothing"), HasSubstr("did you mean ib_drain_sq")));
    EXPECT_THAT(verbsim({"run", "crossed.c", "--patch", "lock.c"}).err, HasSubstr("only the RDMA core's"));
}

TEST_F(Loop, CoverageAddsUpOverSchedulesAndJobs) {
    folder.write("count.c",
                 "#include <linux/module.h>\nstatic int never;\nmodule_param(never, int, 0);\n"
                 "static int start(void)\n{\n"
                 "\tfor (int i = 0; i < 3; i++)\n\t\tpr_info(\"a\");\n"
                 "\tif (never)\n\t\tpr_info(\"b\");\n"
                 "\treturn 0;\n}\nmodule_init(start);\n");
    ASSERT_EQ(verbsim({"run", "count.c", "--coverage"}).status, 0);
    EXPECT_THAT(contents_of(folder.path() / "out/coverage.info"),
                AllOf(HasSubstr("/count.c\n"), HasSubstr("FNDA:1,start\n"),
                      HasSubstr("DA:7,3\nDA:8,1\nDA:9,0\nDA:10,1\n"), Not(HasSubstr("core/include"))));

    const std::string schedule = schedule_of_hang({"--coverage"});
    EXPECT_EQ(verbsim({"replay", schedule}).status, 0);
    verbsim({"explore", "crossed.c", "--coverage", "--keep-going", "--schedules", "5000", "--jobs", "2"});
    EXPECT_THAT(contents_of(folder.path() / "out/coverage.info"),
                AllOf(ContainsRegex("FNDA:5[0-9]{3},start"), HasSubstr("DA:13,0\n")));
    EXPECT_EQ(verbsim({"repro", "iwpm-hello", "--coverage"}).status, 2);
}

TEST_F(Loop, GdbStopsAtAFindingAndShowsEveryTask) {
    if (!gdb_works()) {
        GTEST_SKIP() << "gdb cannot run a program here";
    }
    const Outcome outcome = verbsim({"replay", schedule_of_hang(), "--gdb"},
                                    "continue\ntasks\ntask 1\nprint first\nbt\ntask 2\nprint first\ncontinue\n");
    EXPECT_THAT(outcome.out,
                AllOf(HasSubstr("deadlock: "), HasSubstr("1 insmod waits for &pair[0 < 1]"),
                      HasSubstr("holds &pair[0 > 1]"), HasSubstr("other crossed.c:19"), HasSubstr("$1 = 0"),
                      ContainsRegex("#1 .* start "), HasSubstr("$2 = 1"), HasSubstr("It ended as recorded.")))
        << outcome;
}

TEST_F(Loop, GdbStopsAtACrashAndThenAtItsFinding) {
    if (!gdb_works()) {
        GTEST_SKIP() << "gdb cannot run a program here";
    }
    folder.write("null.c",
                 "#include <linux/module.h>\nint *nowhere;\n"
                 "static int start(void) { return *nowhere; }\nmodule_init(start);\n");
    const Outcome crashed = verbsim({"run", "null.c", "--json"});
    ASSERT_EQ(crashed.kinds(), std::vector<std::string>{"crash"}) << crashed;
    const Outcome outcome = verbsim({"replay", crashed.findings()[0].replay, "--gdb"},
                                    "print nowhere\ntasks\ntask 1\ncontinue\ntasks\ncontinue\n");
    EXPECT_THAT(outcome.out, AllOf(HasSubstr("$1 = (int *) 0x0"), ContainsRegex("no finding yet.*no finding yet"),
                                   HasSubstr("Task 1 has crashed"), HasSubstr("* 1 insmod has crashed"),
                                   HasSubstr("start null.c:3")))
        << outcome;
}

TEST_F(Loop, AFunctionThatWeLackIsNamedWithItsLine) {
    folder.write("odd.c", "#include <linux/module.h>\nstatic int start(void) { return pci_frob(); }\n");
    const Outcome outcome = verbsim({"compile", "odd.c"});
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, AllOf(HasSubstr("odd.c:2:"), HasSubstr("verbsim lacks pci_frob().")));
}

TEST_F(Loop, ThePageMarksAnObjectsAllocationAndFree) {
    folder.write("stale.c",
                 "#include <linux/module.h>\n#include <linux/slab.h>\nstatic int start(void)\n{\n"
                 "\tint *number = kzalloc(4, GFP_KERNEL);\n\tkfree(number);\n\treturn *number;\n}\n"
                 "module_init(start);\n");
    ASSERT_EQ(verbsim({"run", "stale.c", "--html", "page.html"}).status, 1);
    EXPECT_THAT(contents_of(folder.path() / "page.html"),
                AllOf(HasSubstr(">A</text><title>The object was allocated"),
                      HasSubstr(">B</text><title>The object was freed"), HasSubstr(">!</text>")));
}

TEST_F(Loop, ThePageShowsTheHangAndKeepsTextAsText) {
    schedule_of_hang({"--html", "a page.html"});
    const std::string page = contents_of(folder.path() / "a page.html");
    EXPECT_THAT(page, AllOf(HasSubstr("holds &amp;pair[0 &gt; 1]"), HasSubstr("waits for &amp;pair[0 &lt; 1]"),
                            HasSubstr("class=\"cycle\""), HasSubstr("class=\"edge bad\""), HasSubstr("at fault"),
                            HasSubstr("<mark><i>11</i>\tmutex_lock(&amp;pair[!first]); /* &lt;/pre&gt;")));
    EXPECT_THAT(
        page, AllOf(Not(HasSubstr("<script")), Not(HasSubstr("<b>\"other")), Not(ContainsRegex("(href|src)=\"[^#]"))));
}

TEST_F(Loop, TheTraceHasEachTasksHoldsAndWaits) {
    schedule_of_hang({"--trace", "trace.json"});
    const Outcome trace{.out = contents_of(folder.path() / "trace.json")};
    EXPECT_THAT(trace.field("/traceEvents"),
                AllOf(HasSubstr(R"("name":"<b>\"other")"), HasSubstr(R"("name":"holds &pair[0 > 1]")"),
                      HasSubstr(R"("name":"waits for &pair[0 > 1]")"), HasSubstr(R"("name":"deadlock")")));
}

TEST_F(Loop, APictureThatCannotBeWrittenLosesNoFinding) {
    const Outcome outcome = verbsim({"repro", "iwpm-hello", "--html", "crossed.c/page.html", "--json"});
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.field("/error"), HasSubstr("--html"));
    EXPECT_THAT(outcome.kinds(), testing::Contains("deadlock"));
}

TEST_F(Loop, AReportFitsACommitMessage) {
    for (const char* scenario : {"iwpm-hello", "ipoib-vlan-rwsem", "mlx5-mw-srcu"}) {
        const std::string report = verbsim({"repro", scenario, "--out", std::string(30, 'x')}).out;
        for (const std::string_view line : sim::split(report, '\n')) {
            EXPECT_TRUE(line.size() <= 72 || line.find(build_root().native()) != std::string_view::npos) << line;
        }
    }
}

TEST_F(Loop, AFolderGetsCompileCommandsUnlessItHasAnothersFile) {
    folder.write("my \"driver/Kbuild", "obj-m := one.o\nccflags-y := -DLEVEL=3\n");
    const auto source =
        folder.write("my \"driver/one.c",
                     "#include <linux/module.h>\nstatic int start(void) { return LEVEL - 3; }\nmodule_init(start);\n");
    const auto database = source.parent_path() / "compile_commands.json";
    ASSERT_EQ(verbsim({"run", source.parent_path()}).status, 0);
    const Outcome entries{.out = "{\"all\": " + contents_of(database) + "}"};
    EXPECT_EQ(entries.field("/all/0/file"), source);
    EXPECT_THAT(entries.field("/all/0/arguments"), AllOf(HasSubstr("-DLEVEL=3"), HasSubstr("core/include")));

    folder.write("my \"driver/compile_commands.json", "[]");
    ASSERT_EQ(verbsim({"run", source.parent_path()}).status, 0);
    EXPECT_EQ(contents_of(database), "[]");
}

}  // namespace
}  // namespace verbsim::test
