// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// `verbsim repro` on dumps of blocked tasks, without the kernel's source and with it.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cstdlib>

#include "sim/reader/reader.hpp"
#include "sim/reader/source/tree.hpp"
#include "sim/support/strings.hpp"
#include "tests/support/command.hpp"
#include "tests/support/paths.hpp"
#include "tests/support/reports.hpp"

namespace verbsim::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

std::string joined_at(const Outcome& outcome, const std::string& pointer, const std::string& member = "") {
    return sim::join(outcome.list(pointer, member), ";");
}

TEST(Dump, EverySampleGivesItsTasksAndIsExplainedOnlyIfACircleCloses) {
    for (const SampleReport& dump : sample_reports("dumps")) {
        SCOPED_TRACE(dump.name);
        const Outcome outcome = run_verbsim({"repro", "-", "--json"}, {.input = dump.text});
        const bool closes = !dump.locks.empty();
        EXPECT_EQ(outcome.status, closes ? 0 : 1) << outcome;
        EXPECT_EQ(outcome.field("/report/kind"), "hung-task");
        EXPECT_EQ(outcome.field("/report/verdict"), closes ? "explained" : "partial");
        EXPECT_EQ(joined_at(outcome, "/report/tasks", "/function"), dump.kind);
        EXPECT_EQ(joined_at(outcome, "/report/locks"), dump.locks);
        EXPECT_THAT(outcome.field("/report"), HasSubstr(dump.assumed));
        EXPECT_EQ(outcome.list("/report/missing").empty(), closes);
        EXPECT_EQ(std::ranges::count(outcome.kinds(), "deadlock"), closes ? 1 : 0);
    }
}

TEST(Dump, TellsTheCauseFromItsVictimsAndDrawsThem) {
    const Options input{.input = sample_reports("dumps").front().text};
    const Outcome outcome = run_verbsim({"repro", "-", "--json"}, input);
    EXPECT_THAT(outcome.list("/report/tasks", "/name"), ElementsAre("toy mover", "kworker/0:1", "toyctl"));
    EXPECT_THAT(outcome.list("/report/tasks", "/role"), ElementsAre("cause", "cause", "victim"));
    EXPECT_THAT(outcome.list("/report/tasks", "/waits_for"), ElementsAre("&port->lock", "&dev->mutex", "&dev->mutex"));
    EXPECT_THAT(outcome.list("/report/tasks/0/holds"), ElementsAre("&dev->mutex"));
    EXPECT_THAT(
        run_verbsim({"repro", "-"}, input).out,
        HasSubstr("toyctl:33 in toy_query()\n      | waits for &dev->mutex\n      v\n    toy mover:31 (above)"));
}

TEST(Dump, ThePublicOnesGiveWhatIsExpected) {
    VERBSIM_SKIP_WITHOUT_SHARED();
    const std::string table = contents_of(shared_root() / "hangs/expected.tsv");
    for (const std::string_view row : sim::split(table, '\n')) {
        const auto cells = sim::split(row, '\t');
        if (!cells[0].ends_with(".txt")) {
            continue;
        }
        SCOPED_TRACE(cells[0]);
        const Outcome outcome = run_verbsim({"repro", shared_root() / "hangs" / cells[0], "--json"});
        const bool is_dump = cells[1] == "dump";
        EXPECT_EQ(outcome.status, is_dump ? 1 : 0) << outcome;
        EXPECT_EQ(is_dump ? joined_at(outcome, "/report/tasks", "/function") : joined_at(outcome, "/report/locks"),
                  cells[is_dump ? 3 : 2]);
        EXPECT_EQ(outcome.list("/report/doubts").empty(), cells[4] != "false-alarm");
    }
}

/// These call the reader itself, since the command would go on to build the tree's core and search it.
class RealTree : public testing::Test {
protected:
    void SetUp() override {
        VERBSIM_SKIP_WITHOUT_SHARED();
        if (std::getenv("VERBSIM_LINUX") == nullptr || !std::filesystem::exists(linux_tree() / "drivers/nvme/target")) {
            GTEST_SKIP() << "VERBSIM_LINUX names no whole kernel tree";
        }
        if (contents_of(linux_tree() / "Makefile").find("VERSION = 6\nPATCHLEVEL = 12\n") == std::string::npos) {
            GTEST_SKIP() << "VERBSIM_LINUX names a tree that is not Linux 6.12";
        }
        setenv("VERBSIM_CACHE", (build_root() / "test-cache").c_str(), 0);
    }

    static sim::reader::Explanation explain(const std::string& hang, bool with_source) {
        const std::string text = contents_of(shared_root() / "hangs" / hang);
        if (!with_source) {
            return sim::reader::read_report(text);
        }
        sim::reader::Program program(sim::reader::supplier_for_tree(linux_tree(), {}, {}));
        return sim::reader::read_report(text, 1, &program);
    }
};

TEST_F(RealTree, TheSourceClosesTheCircleOfAPublicDump) {
    const std::string hang = "58-nvmet-iwcm-flush-three-tasks.txt";
    EXPECT_THAT(explain(hang, false).locks, ElementsAre());
    EXPECT_THAT(explain(hang, true).locks, testing::UnorderedElementsAre(HasSubstr("iw_cm_wq"), "nvmet_config_sem"));
}

TEST_F(RealTree, APublicReportGetsItsWriterFromTheSource) {
    const std::string hang = "72-nvmet-listener-and-queue-ids.txt";
    EXPECT_THAT(explain(hang, false).assumptions, Contains(HasSubstr("third task")));
    const sim::reader::Explanation read = explain(hang, true);
    EXPECT_THAT(read.assumptions, Not(Contains(HasSubstr("third task"))));
    EXPECT_THAT(read.steps, Contains(HasSubstr("nvmet_config_sem held for writing")));
    EXPECT_THAT(read.doubts, ElementsAre(HasSubstr("two roles")));
}

/// As much of a Linux tree as reading its source needs.
class ToyTree : public testing::Test {
protected:
    ToyTree() {
        folder.write("linux/Makefile",
                     "VERSION = 6\nPATCHLEVEL = 12\nSUBLEVEL = 0\nallmodconfig prepare0:\n\tmkdir -p $(O)/arch "
                     "$(O)/include/generated\n\ttouch $(O)/include/generated/asm-offsets.h\n");
        for (const std::string name : {"include/linux/compiler-version.h", "include/linux/kconfig.h",
                                       "include/linux/compiler_types.h", "arch/x86/Makefile"}) {
            folder.write("linux/" + name, "\n");
        }
        folder.write("linux/drivers/toy.c", contents_of(source_root() / "tests/sim/reader/toy_source.c"));
    }

    Outcome explain(const std::string& text, std::vector<std::string> words = {}) {
        words.insert(words.begin(), {"repro", "-", "--linux", "linux", "--json"});
        return run_verbsim(words, {.input = text, .folder = folder.path()});
    }

    /// `frames` are below the scheduler's.
    static std::string task(int pid, std::string_view frames, const std::string& work = "") {
        std::string text =
            fmt::format("task:t state:D stack:0 pid:{} ppid:2\nNot tainted 6.12.0\n{}Call Trace:\n schedule+0x1/0x2\n",
                        pid, work.empty() ? "" : "Workqueue: " + work + "\n");
        for (const std::string_view frame : sim::split(frames, ' ')) {
            text += fmt::format(" {}{}\n", frame, frame.find('+') == std::string_view::npos ? "+0x1/0x2" : "");
        }
        return text;
    }

    const std::string reader = task(2, "down_read toy_lookup toy_event_work", "toy-events toy_event_work");
    TemporaryFolder folder;
};

TEST_F(ToyTree, TheSourceClosesACircleThroughAGuardAnInlinedHelperAndAPointer) {
    const Outcome outcome = explain(task(1, "flush_workqueue toy_stop toy_remove") + reader);
    EXPECT_EQ(outcome.status, 0) << outcome;
    EXPECT_THAT(outcome.list("/report/locks"), ElementsAre("toy-events", "toy_config_sem"));
    EXPECT_THAT(outcome.field("/report/steps/0"),
                HasSubstr("toy_config_sem for writing (from toy_remove() at drivers/toy.c:"));
    EXPECT_THAT(outcome.list("/report/assumptions"), ElementsAre());
}

TEST_F(ToyTree, ALockThatWasReleasedOrNotGotClosesNone) {
    for (const std::string caller : {"toy_remove_fixed", "toy_remove_if_busy"}) {
        const Outcome outcome = explain(task(1, "flush_workqueue toy_stop " + caller) + reader);
        EXPECT_EQ(outcome.status, 1) << outcome;
        EXPECT_THAT(outcome.list("/report/tasks/0/holds"), ElementsAre());
        EXPECT_THAT(outcome.list("/report/tasks", "/role"), ElementsAre("victim", "cause"));
    }
    EXPECT_EQ(explain(task(1, "flush_workqueue toy_stop toy_remove_if_idle") + reader).status, 0);
}

TEST_F(ToyTree, ItSaysWhereTheTreeDoesNotFitAndWhoSignals) {
    const Outcome outcome = explain(task(1, "wait_for_completion toy_drain toy_remove_fixed toy_gone"));
    EXPECT_THAT(outcome.list("/report/missing"),
                ElementsAre(HasSubstr("&dev->idle in toy_drain(), which in the source is toy_put()")));
    EXPECT_THAT(outcome.list("/report/assumptions"),
                ElementsAre(HasSubstr("does not call toy_drain()"), HasSubstr("toy_gone() is not in this tree")));
}

TEST_F(ToyTree, ABinaryTellsWhichOfSeveralCallsAFrameIsAt) {
    ASSERT_EQ(
        run_program({"gcc", "-g", "-c", "linux/drivers/toy.c", "-o", "vmlinux"}, {.folder = folder.path()}).status, 0);
    const Outcome listing =
        run_program({"objdump", "-dr", "--disassemble=toy_lock_both", "vmlinux"}, {.folder = folder.path()});
    const auto number_before = [&](std::size_t place) {
        return std::stoul(listing.out.substr(listing.out.rfind('\n', place) + 1), nullptr, 16);
    };
    const std::size_t start = number_before(listing.out.find("<toy_lock_both>:"));
    const std::size_t size = number_before(listing.out.rfind("\tret")) + 1 - start;
    // A relocation is the last four bytes of its call.
    const auto frame_for = [&](std::size_t call, std::size_t extra) {
        return task(1,
                    fmt::format("mutex_lock toy_lock_both+{:#x}/{:#x}", number_before(call) + 4 - start, size + extra));
    };
    const std::size_t first = listing.out.find("mutex_lock", listing.out.find("<toy_lock_both>:"));
    EXPECT_EQ(explain(frame_for(first, 0)).field("/report/tasks/0/waits_for"), "&dev->first or &dev->second");
    EXPECT_EQ(explain(frame_for(first, 0), {"--vmlinux", "vmlinux"}).field("/report/tasks/0/waits_for"), "&dev->first");
    EXPECT_EQ(
        explain(frame_for(listing.out.rfind("mutex_lock"), 0), {"--vmlinux", "."}).field("/report/tasks/0/waits_for"),
        "&dev->second");
    EXPECT_THAT(explain(frame_for(first, 100), {"--vmlinux", "vmlinux"}).field("/error"), HasSubstr("another build"));
}

TEST_F(ToyTree, ALockdepReportGetsItsWriterFromTheSource) {
    const std::string report =
        "WARNING: possible circular locking dependency detected\nthe existing dependency chain (in reverse order) is:\n"
        "-> #1 (toy_config_sem){++++}-{3:3}:\n down_read+0x1/0x2\n toy_lookup+0x1/0x2\n toy_event_work+0x1/0x2\n "
        "process_one_work+0x1/0x2\n"
        "-> #0 ((wq_completion)toy-events){+.+.}-{0:0}:\n flush_workqueue+0x1/0x2\n toy_stop+0x1/0x2\n "
        "toy_remove+0x1/0x2\n";
    EXPECT_THAT(run_verbsim({"repro", "-", "--json"}, {.input = report}).list("/report/assumptions"),
                Contains(HasSubstr("third task")));
    const Outcome outcome = explain(report);
    EXPECT_THAT(outcome.list("/report/assumptions"), Not(Contains(HasSubstr("third task"))));
    EXPECT_THAT(outcome.list("/report/steps"),
                Contains(HasSubstr("toy_config_sem held for writing (in toy_remove())")));
}

}  // namespace
}  // namespace verbsim::test
