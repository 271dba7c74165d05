// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <gtest/gtest.h>

#include <fstream>

#include "core/base/text.hpp"
#include "sim/commands/fuzz/case_order.hpp"
#include "sim/commands/fuzz/change.hpp"
#include "sim/module/tool.hpp"
#include "sim/output/conform_report.hpp"
#include "sim/output/reproducer_source.hpp"
#include "sim/search/fuzz/mutate.hpp"
#include "sim/support/files.hpp"
#include "tests/support/command.hpp"
#include "tests/support/paths.hpp"

namespace verbsim::test {
namespace {

sim::Operations few_operations() {
    return {{"make", false, 1, {{"qp", {"0", "1"}}, {"type", {"RC", "UD"}}}},
            {"destroy", false, 1, {{"qp", {"0", "1"}}}},
            {"quit", true, 1}};
}

TEST(Workload, MutationsReadBackAsTheyWereWritten) {
    const sim::Operations operations = few_operations();
    Random random(1);
    sim::Workload workload;
    for (int round = 0; round < 500; ++round) {
        workload = sim::mutated(workload, workload, operations, random);
        const std::string text = sim::text_of(workload, operations);
        ASSERT_EQ(sim::text_of(sim::read_workloads(text, "a", operations).at(0), operations), text);
    }
    EXPECT_FALSE(workload.steps().empty());
}

TEST(Workload, AFileOutlastsItsOperationsButNotItsVersion) {
    const sim::Operations operations = few_operations();
    const auto read = sim::read_workloads("verbsim-workload 1\r\nmake(1, UD) # why\r\ngone(3)\r\n", "a", operations);
    EXPECT_EQ(sim::text_of(read.at(0), operations), "verbsim-workload 1\nmake(1, UD)\n");
    EXPECT_ANY_THROW(sim::read_workloads("verbsim-workload 2\n", "a", operations));
    EXPECT_ANY_THROW(sim::read_workloads("make(1, UD)\n", "a", operations));
}

TEST(ReproducerSource, HasOnlyWhatItCalls) {
    const std::string source =
        "static int inner(void)\n{\n\treturn 1;\n}\n\nstatic int outer(void)\n{\n\treturn inner();\n}\n\n"
        "static int other(void)\n{\n\treturn 2;\n}\n\n";
    const std::string needed = sim::needed_paragraphs(source, "\touter();\n");
    EXPECT_NE(needed.find("int inner("), std::string::npos);
    EXPECT_EQ(needed.find("other"), std::string::npos);
}

TEST(ReproducerSource, OfEveryCallOfTheCorpusCompiles) {
    const std::filesystem::path fuzz = source_root() / "sim/workloads/fuzz";
    const std::string table = contents_of(fuzz / "module/programs.c");
    sim::Operations operations;
    sim::Workload workload;
    for (const auto& file : std::filesystem::directory_iterator(fuzz / "corpus")) {
        std::ifstream lines(file.path());
        for (std::string line; std::getline(lines >> std::ws, line);) {
            const std::size_t open = line.find('(');
            const std::string name = line.substr(0, open);
            if (open != std::string::npos && table.find("OPERATION(" + name + ",") != std::string::npos &&
                std::ranges::count(operations, name, &sim::Operation::name) == 0) {
                const std::string arguments = line.substr(open + 1, line.rfind(')') - open - 1);
                workload.insert(operations.size(), {.operation = static_cast<unsigned short>(operations.size())});
                operations.push_back({name, true, 1, {{"all", {arguments}}}});
            }
        }
    }
    ASSERT_GT(operations.size(), 50);
    TemporaryFolder folder;
    folder.write("a.c", sim::reproducer_source(workload, operations, {}).program);
    EXPECT_NO_THROW(sim::Tool({"cc", "-pthread", "a.c"}, folder.path()).output_or_throw("cc"));
}

TEST(FileChange, FollowsLinesAndIgnoresComments) {
    const std::string before = "int a(void)\n{\n\treturn 1;\n}\n\nint b(void)\n{\n\treturn 2;\n}\n";
    EXPECT_FALSE(sim::FileChange(before, "/* Why. */\n" + before).changes_code());
    const sim::FileChange change(before, "int a(void)\n{\n\tb();\n\treturn 1;\n}\n\nint b(void)\n{\n\treturn 2;\n}\n");
    EXPECT_TRUE(change.changes_code());
    EXPECT_EQ(change.changed_lines(), std::set{3});
    EXPECT_EQ(change.moved(8, true), 9);
    EXPECT_EQ(change.moved(9, false), 8);
    EXPECT_TRUE(change.changed_function_at(4, true));
    EXPECT_FALSE(change.changed_function_at(9, true));

    const std::string comment = "\t/*\n" + std::string(20, '\n') + "\t */\n";
    const sim::FileChange both(before,
                               "int a(void)\n{\n" + comment + "\treturn 1;\n}\n\nint b(void)\n{\n\treturn 3;\n}\n");
    EXPECT_EQ(both.changed_lines(), std::set{30});
    EXPECT_EQ(both.changed_functions(), std::set<std::string>{"b"});
    EXPECT_EQ(both.moved(3, true), 25);
}

TEST(FileChange, ListsCodeThatIsRemovedAndNotCodeThatIsReplaced) {
    const std::string before = "void a(void)\n{\n\tb();\n\tc();\n\t/* Why. */\n\tif (d)\n\t\te();\n}\n";
    EXPECT_EQ(sim::FileChange(before, "void a(void)\n{\n\tf();\n\tc();\n}\n").removed_lines(), (std::set{6, 7}));
}

TEST(FileChange, NamesFunctionsInTheKernelsStyle) {
    const std::string source =
        "static const struct ops table = {\n\t.get = get,\n};\n\n/* Why (and how). */\nstatic struct qp *\n"
        "get(int number,\n    int flags)\n{\n\treturn NULL;\n}\n\nvoid put(void)\n\t__releases(&lock)\n{\n}\n";
    std::vector<std::string> names;
    for (const sim::FunctionText& function : sim::functions_in(source)) {
        names.push_back(function.name);
    }
    EXPECT_EQ(names, (std::vector<std::string>{"get", "put"}));
}

TEST(FileChange, NamesWhatChangesOutsideFunctions) {
    const auto source = [](char a, char b, char c, char d, char e, char f) {
        return fmt::format(
            "#include <{0}.h>\n#define twice(x) \\\n\t({0} * (x))\n#define SAME 1\n\n"
            "enum limits {{\n\tMOST = {1},\n\tLEAST = 0,\n}};\n\n"
            "struct qp {{\n\tchar name[{2}];\n\tint (*post)(char a[{3}]);\n}};\n\n"
            "static const int sizes[] = {{\n\t[LEAST] = {4},\n}};\n\nint get(void)\n{{\n\tint n = {5};\n}}\n",
            a, b, c, d, e, f);
    };
    const std::string before = source('1', '1', '1', '1', '1', '1');
    EXPECT_EQ(sim::FileChange(before, source('2', '2', '2', '2', '2', '2')).changed_definitions(),
              (std::set<std::string>{"twice", "MOST", "name", "post", "sizes"}));
    EXPECT_TRUE(sim::FileChange(before, source('1', '1', '1', '1', '1', '2')).changed_definitions().empty());
}

TEST(CaseOrder, TriesEachAreaAndThenKeepsToThoseThatReachTheChange) {
    sim::CaseOrder order({"cq.a", "cq.b", "cq.c", "qp.a", "qp.b", "qp.c", "srq.a", "srq.b", "srq.c"});
    std::vector<std::string> names;
    while (order.left() != 0) {
        const std::string& name = names.emplace_back(order.next());
        order.pop(name.starts_with("srq.")  ? sim::Nearness::same_lines
                  : name.starts_with("qp.") ? sim::Nearness::same_function
                                            : sim::Nearness::far);
    }
    EXPECT_EQ(names,
              (std::vector<std::string>{"cq.a", "qp.a", "srq.a", "srq.b", "srq.c", "qp.b", "qp.c", "cq.b", "cq.c"}));
}

TEST(Check, JunitHasAllThatTheReportHas) {
    const sim::Verdict verdict{.notes = {"a < b"},
                               .existing = {{Kind::leak, {}, "It leaks.", {"old", "a.c", 3}}},
                               .is_comparison = true,
                               .fixed = {{Kind::deadlock, {}, "It hangs.", {"mended", "a.c", 7}}},
                               .unreached = {{"a.c", 8}, {"a.c", 9}, {"b.h", 2}}};
    sim::Symbols symbols;
    const std::string text = sim::junit_report(sim::with_findings_as_cases(verdict), symbols, "verbsim");
    for (const char* part :
         {R"(tests="5" failures="0" errors="0" skipped="3")", R"(name="search")",
          R"(classname="check.fixed" name="fixed.deadlock in mended, a.c:7" time="0.000"/>)",
          R"(name="existing.leak in old, a.c:3")", R"(<skipped message="known failure: It leaks."/>)",
          R"(name="unreached.a.c:8-9")", R"(name="unreached.b.h:2")", "<system-out>a &lt; b</system-out>"}) {
        EXPECT_NE(text.find(part), std::string::npos) << part << " is not in\n" << text;
    }
}

TEST(Change, NamesTheFirstPatchOfASeriesThatShowsSomething) {
    constexpr std::size_t patches = 7;
    sim::Change change;
    for (std::size_t number = 1; number <= patches; ++number) {
        change.series.emplace_back(std::to_string(number), [number] { return std::vector<sim::Diff>(number); });
    }
    for (std::size_t culprit = 1; culprit <= patches; ++culprit) {
        EXPECT_EQ(change.first_where([&](const std::vector<sim::Diff>& diffs) { return diffs.size() >= culprit; }),
                  std::to_string(culprit));
    }
    const auto without_the_fourth = [&](std::size_t culprit) {
        return change.first_where([&](const std::vector<sim::Diff>& diffs) {
            return diffs.size() != 4 ? diffs.size() >= culprit : throw InputError("it does not compile");
        });
    };
    EXPECT_EQ(without_the_fourth(2), "2");
    EXPECT_EQ(without_the_fourth(4), "5, or 4, after which the tree does not build");
}

TEST(Change, OfACheckoutHasNewFilesAndNotWhatTheBaseHasGainedSince) {
    TemporaryFolder folder;
    const auto shell = [&](const std::string& script) {
        sim::Tool({"sh", "-ec",
                   "commit() { git add -A; git -c user.name=a -c user.email=a@example.org commit -qm $1; }\n" + script},
                  folder.path())
            .output_or_throw(script);
    };
    shell(R"(git init -qb mine; mkdir -p drivers/infiniband; echo 'int a;' >a.c; echo 'int b;' >b.c; echo 1 >README
             commit start; git checkout -qb theirs; echo 'int c;' >>b.c; commit theirs; git checkout -q mine)");
    EXPECT_TRUE(sim::change_of(folder.path(), {}, "theirs").is_none);
    shell("echo 2 >README");
    EXPECT_FALSE(sim::change_of(folder.path(), {}, "theirs").is_none);
    shell("echo 'int d;' >>a.c; ln -s README link; commit mine; echo 'int e;' >drivers/infiniband/new.c");
    const sim::Change change = sim::change_of(folder.path(), {}, "theirs");
    ASSERT_EQ(change.files.size(), 2);
    EXPECT_EQ(change.files.at("a.c").changed_lines(), std::set{2});
    EXPECT_EQ(change.files.at("drivers/infiniband/new.c").changed_lines(), std::set{1});
    EXPECT_EQ(change.series.size(), 2);
}

TEST(Change, OfASeriesLeavesItsCoverLetterOut) {
    TemporaryFolder folder;
    folder.write("a.c", "int a;\n");
    const std::string diff = "\n\n--- a/a.c\n+++ b/a.c\n@@ -1 +1 @@\n-int a;\n+int b;\n";
    folder.write("0.patch", "Subject: [PATCH 0/1] All of it" + diff);
    folder.write("1.patch", "Subject: [PATCH 1/1] Rename" + diff);
    const std::vector<std::string> files{folder.path() / "0.patch", folder.path() / "1.patch"};
    EXPECT_EQ(sim::change_of(folder.path(), files, "HEAD").after.size(), 1);
    EXPECT_THROW(sim::change_of(folder.path(), {files.data(), 1}, "HEAD"), InputError);
}

/// A client whose event handler sleeps, or does not, under a spinlock when its device gets a new MTU.
std::string sleepy_listener(const char* flags) {
    return std::string(R"(#include <linux/module.h>
#include <linux/netdevice.h>
#include <linux/slab.h>
static DEFINE_SPINLOCK(lock);
static int heard(struct notifier_block *block, unsigned long event, void *info)
{
	if (event == NETDEV_CHANGEMTU) {
		spin_lock(&lock);
		kfree(kmalloc(8, )") +
           flags + R"());
		spin_unlock(&lock);
	}
	return NOTIFY_DONE;
}
static struct notifier_block listener = { .notifier_call = heard };
static int start(void) { return register_netdevice_notifier(&listener); }
static void stop(void) { unregister_netdevice_notifier(&listener); }
module_init(start);
module_exit(stop);
MODULE_LICENSE("GPL");
)";
}

TEST(Fuzz, ReportsABugWithAReplayAndAReproducerAndKeepsItsCorpus) {
    TemporaryFolder folder;
    const Options here{.folder = folder.path()};
    folder.write("bad.c", sleepy_listener("GFP_KERNEL"));
    const Outcome bad =
        run_verbsim({"fuzz", "bad.c", "--device", "roce", "--fix", "all", "--seconds", "1", "--json"}, here);
    ASSERT_EQ(bad.kinds(), std::vector<std::string>{"sleep-in-atomic"}) << bad;
    EXPECT_EQ(run_verbsim({"replay", bad.findings().front().replay}, here).status, 0);

    folder.write("good.c", sleepy_listener("GFP_ATOMIC"));
    const Outcome good =
        run_verbsim({"fuzz", "good.c", "--device", "roce", "--fix", "all", "--seconds", "2", "--corpus", "kept"}, here);
    EXPECT_EQ(good.status, 0) << good;
    EXPECT_FALSE(std::filesystem::is_empty(folder.path() / "kept"));
}

TEST(Fuzz, KeepsToTheWorkloadsThatItIsGiven) {
    TemporaryFolder folder;
    folder.write("bad.c", sleepy_listener("GFP_KERNEL"));
    const auto search = [&](const std::string& operation, const char* steps) {
        folder.write("one.workload", "verbsim-workload 1\n" + operation + "\n");
        return run_verbsim({"fuzz", "bad.c", "one.workload", "--device", "roce", "--fix", "all", "--seconds", "1",
                            "--max-steps", steps, "--json"},
                           {.folder = folder.path()});
    };
    EXPECT_EQ(search("change_interface(0, SMALLER_MTU)", "1000000").kinds(),
              std::vector<std::string>{"sleep-in-atomic"});
    EXPECT_EQ(search("change_interface(0, LINK_DOWN)", "1000000").status, 0);
    EXPECT_EQ(search("gone(1)", "1000000").status, 2);

    const Outcome limited = search("open_pair(0, 0, IB_QPT_RC, false, 14)", "200");
    const std::string sentence = limited.field("/incomplete/0");
    const std::size_t file = sentence.find("out/");
    ASSERT_NE(file, std::string::npos) << limited;
    EXPECT_NE(sim::read_file(folder.path() / sentence.substr(file, sentence.rfind('.') - file), 4096).find("open_pair"),
              std::string::npos);
}

TEST(Fuzz, IsIncompleteIfATargetDoesNotLoad) {
    TemporaryFolder folder;
    folder.write("fails.c",
                 "#include <linux/module.h>\nstatic int start(void) { return -EIO; }\nmodule_init(start);\n");
    const Outcome outcome = run_verbsim({"fuzz", "fails.c", "--device", "roce", "--json"}, {.folder = folder.path()});
    EXPECT_EQ(outcome.status, 1) << outcome;
    EXPECT_NE(outcome.field("/incomplete/0").find("EIO"), std::string::npos) << outcome;
}

TEST(Check, NeedsATreeAndTakesPatchesAsArguments) {
    EXPECT_NE(run_verbsim({"check"}).err.find("--linux TREE"), std::string::npos);
    EXPECT_NE(run_verbsim({"check", "--linux", ".", "--patch", "a.diff"}).err.find("as its arguments"),
              std::string::npos);
    EXPECT_NE(run_verbsim({"explore", "a.c", "--seconds", "1"}).err.find("fuzz and check"), std::string::npos);
}

}  // namespace
}  // namespace verbsim::test
