// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// `verbsim repro REPORT`, as a user runs it.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <map>

#include "core/base/text.hpp"
#include "sim/reader/characters.hpp"
#include "sim/reader/reader.hpp"
#include "sim/support/strings.hpp"
#include "tests/support/command.hpp"
#include "tests/support/paths.hpp"
#include "tests/support/reports.hpp"

namespace verbsim::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

std::string sample(const std::string& name) {
    for (const SampleReport& report : sample_reports()) {
        if (report.name == name) {
            return report.text;
        }
    }
    throw std::invalid_argument(name);
}

Outcome expect_reproduced(const std::string& text, std::string_view kind) {
    Outcome outcome = run_verbsim({"repro", "-", "--json"}, {.input = text});
    EXPECT_EQ(outcome.status, 0) << outcome;
    EXPECT_EQ(outcome.field("/report/kind"), kind);
    const bool hangs = sim::reader::starts_with_any(kind, "recursive circular irq");
    EXPECT_THAT(outcome.kinds(), Contains(hangs ? "deadlock" : std::string(kind)));
    EXPECT_EQ(outcome.field("/report/verdict"),
              outcome.list("/report/assumptions").empty() ? "reproduced" : "reproduced-under-assumptions");
    return outcome;
}

/// A lock call under these functions, from the innermost.
std::string trace(std::string_view functions) {
    std::string text = " __mutex_lock+0x1/0x2\n";
    for (const std::string_view function : sim::split(functions, ' ')) {
        text += fmt::format(" {}+0x1/0x2\n", function);
    }
    return text;
}

/// Each row has a cell for CPU0 or, after a ">", for CPU1.
std::string diagram(const std::vector<std::string>& rows) {
    std::string text = fmt::format("{:40}CPU1\n", "CPU0");
    for (const std::string& row : rows) {
        text += (row.starts_with('>') ? std::string(40, ' ') + row.substr(1) : row) + '\n';
    }
    return text;
}

/// The doubts about a circle in which `taking` takes `lock`, and `holding` holds it while it takes a global one.
std::vector<std::string> cycle_doubts(std::string_view lock, std::string_view taking, std::string_view holding) {
    return sim::reader::read_report(fmt::format("WARNING: possible circular locking dependency detected\n"
                                                "the existing dependency chain (in reverse order) is:\n"
                                                "-> #1 (toy_mutex){{+.+.}}-{{3:3}}:\n{}-> #0 ({}){{+.+.}}-{{3:3}}:\n{}",
                                                trace(holding), lock, trace(taking)))
        .doubts;
}

TEST(Repro, EverySampleGivesItsKindLocksAndAssumptionsAndReproduces) {
    for (const SampleReport& report : sample_reports()) {
        SCOPED_TRACE(report.name);
        const Outcome outcome = expect_reproduced(report.text, report.kind);
        EXPECT_EQ(sim::join(outcome.list("/report/locks"), ";"), report.locks);
        const std::string assumptions = sim::join(outcome.list("/report/assumptions"), "\n");
        EXPECT_THAT(assumptions, HasSubstr(report.assumed));
        EXPECT_EQ(assumptions.empty(), report.assumed.empty()) << assumptions;
    }
}

TEST(Repro, ThePublicReportsReproduceUnderTheirOwnClassNames) {
    VERBSIM_SKIP_WITHOUT_SHARED();
    const std::string table = contents_of(shared_root() / "reports/expected.tsv");
    for (const std::string_view row : sim::split(table, '\n')) {
        const auto cells = sim::split(row, '\t');
        if (!cells[0].ends_with(".txt")) {
            continue;
        }
        SCOPED_TRACE(cells[0]);
        const Outcome outcome = expect_reproduced(contents_of(shared_root() / "reports" / cells[0]), cells[1]);
        EXPECT_EQ(sim::join(outcome.list("/report/locks"), ";"), cells[2]);
        ASSERT_EQ(outcome.kinds().at(0), cells[1]);
        for (const std::string_view lock : sim::split(cells[2], ';')) {
            EXPECT_THAT(outcome.findings()[0].locks, Contains(std::string(lock)));
        }
    }
}

TEST(Repro, TheReferenceKernelsLogsReproduce) {
    VERBSIM_SKIP_WITHOUT_SHARED();
    const std::string table = contents_of(shared_root() / "locking/verdicts.tsv");
    for (const std::string_view row : sim::split(table, '\n')) {
        const auto cells = sim::split(row, '\t');
        const auto log = shared_root() / "locking" / (std::string(cells[0]) + ".log");
        // A failed assertion is a bare WARN() there.
        if (std::filesystem::exists(log) && cells[1] != "assert-held") {
            SCOPED_TRACE(cells[0]);
            expect_reproduced(contents_of(log), cells[1]);
        }
    }
    expect_reproduced(contents_of(shared_root() / "reference/iwpm-hello.log"), "recursive-locking");
}

TEST(Repro, AnEmittedModuleCanBeFixedWhileTheReplayKeepsWorking) {
    TemporaryFolder folder;
    const Options here{.folder = folder.path()};
    folder.write("report.txt", sample("cycle-work"));
    const Outcome outcome = run_verbsim({"repro", "report.txt", "--emit", "bug.c", "--json"}, here);
    ASSERT_EQ(outcome.status, 0) << outcome;
    EXPECT_THAT(run_verbsim({"explore", "bug.c", "--json"}, here).kinds(), Contains("deadlock"));

    std::string source = contents_of(folder.path() / "bug.c");
    const std::string wait = "\ttoy_quiesce_();\n";
    const std::string unlock = "\tmutex_unlock(&state_mutex_);\n";
    source.replace(source.find(wait + unlock), wait.size() + unlock.size(), unlock + wait);
    folder.write("bug.c", source);
    EXPECT_EQ(run_verbsim({"explore", "bug.c", "--schedules", "300", "--jobs", "1"}, here).status, 0);

    run_verbsim({"repro", "-"}, {.input = sample("recursion-same"), .folder = folder.path()});
    EXPECT_EQ(run_verbsim({"replay", outcome.findings().back().replay}, here).status, 0);
    EXPECT_EQ(run_verbsim({"repro", "bug.c", "--emit", "bug.c"}, here).status, 2);
}

TEST(Repro, AFalseAlarmLeadsToItsAssumptionAndDoesNotHangWithoutIt) {
    const Options input{.input = sample("cycle-subclass")};
    const std::string text = run_verbsim({"repro", "-"}, input).out;
    EXPECT_LT(text.find("same"), text.find("deadlock"));
    EXPECT_THAT(text.substr(text.rfind("Start with")), HasSubstr("toy_destroy_node()"));

    const Outcome apart = run_verbsim({"repro", "-", "--param", "distinct=1", "--schedules", "300", "--json"}, input);
    EXPECT_EQ(apart.status, 1);
    EXPECT_EQ(apart.field("/report/verdict"), "not-reproduced");
    EXPECT_EQ(apart.kinds(), std::vector<std::string>{"circular-locking"});
}

TEST(Repro, EvidenceOfAFalseAlarmGoesFirstAndNoOtherDoubtIsRaised) {
    const std::map<std::string, std::string> doubted{{"recursion-two-objects", "down_read_nested()"},
                                                     {"recursion-parent", "in the trace twice"},
                                                     {"cycle-subclass", "two roles"},
                                                     {"cycle-roles", "toy_child_event()"},
                                                     {"cycle-init-exit", "cannot overlap"}};
    for (const SampleReport& report : all_samples()) {
        const sim::reader::Explanation read = sim::reader::read_report(report.text);
        ASSERT_EQ(read.doubts.size(), doubted.count(report.name)) << report.name;
        if (!read.doubts.empty()) {
            EXPECT_THAT(read.doubts[0], HasSubstr(doubted.at(report.name)));
            EXPECT_EQ(read.has_distinct, report.name != "cycle-init-exit") << report.name;
        }
    }
    std::string two_modules = sample("cycle-init-exit");
    two_modules.replace(two_modules.find("[toy]", two_modules.find("toy_exit")), 5, "[other]");
    EXPECT_TRUE(sim::reader::read_report(two_modules).doubts.empty());
}

TEST(Repro, TwoRolesNeedFramesThatSayWhichObjectIsLocked) {
    const auto two_roles = ElementsAre(HasSubstr("two roles"));
    const std::string id = "&id_priv->handler_mutex";
    EXPECT_THAT(cycle_doubts(id, "rdma_destroy_id toy_stop_listener", "toy_find toy_conn_event"), two_roles);
    EXPECT_THAT(cycle_doubts(id, "rdma_destroy_id toy_disable_port", "toy_find cma_iw_handler"), two_roles);
    EXPECT_THAT(cycle_doubts("_xmit_ETHER", "toy_slave_send", "toy_find toy_master_send"), two_roles);

    EXPECT_THAT(cycle_doubts(id, "rdma_destroy_id toy_port_error", "toy_find cma_iw_handler"), IsEmpty());
    EXPECT_THAT(cycle_doubts(id, "rdma_destroy_id toy_drop toy_disable_port", "toy_find cma_iw_handler"), IsEmpty());
    EXPECT_THAT(cycle_doubts(id, "rdma_destroy_id toy_stop_listener", "toy_find toy_queue_run"), IsEmpty());
    EXPECT_THAT(cycle_doubts(id, "rdma_destroy_id toy_stop_listener", "toy_find iw_conn_req_handler"), IsEmpty());
    EXPECT_THAT(cycle_doubts("&id_priv->qp_mutex", "toy_stop_listener", "toy_find toy_conn_event"), IsEmpty());
    EXPECT_THAT(cycle_doubts("&dev->mutex", "toy_slave_send", "toy_find toy_master_send"), IsEmpty());
    EXPECT_THAT(cycle_doubts("&node->mutex", "toy_set_parent", "toy_find device_for_each_child"), IsEmpty());
    EXPECT_THAT(cycle_doubts("&node->mutex", "toy_a toy_b toy_c toy_parent_store", "toy_child_event"), IsEmpty());
}

TEST(Repro, ARecursionIsDoubtedIfItsHolderAndTakerHaveTwoRoles) {
    const auto doubts = [](std::string_view lock, const std::string& taker, const std::string& holder,
                           std::string_view address = "") {
        return sim::reader::read_report(
                   fmt::format("WARNING: possible recursive locking detected\nrm/8 is trying to acquire lock:\n"
                               "{0} ({1}){{+.+.}}, at: {2}+0x1/0x2\nbut task is already holding lock:\n"
                               "{0} ({1}){{+.+.}}, at: {3}+0x1/0x2\nstack backtrace:\nCall Trace:\n{4}",
                               address, lock, taker, holder, trace(taker + " " + holder)))
            .doubts;
    };
    EXPECT_THAT(doubts("&dir->mutex", "toy_child_free", "toy_parent_free"),
                ElementsAre(testing::AllOf(HasSubstr("toy_parent_free(), for a parent"), HasSubstr("_nested()"))));
    EXPECT_THAT(doubts("&dir->mutex", "toy_parent_touch", "toy_child_free"), ElementsAre(HasSubstr("two roles")));
    EXPECT_THAT(doubts("&dir->mutex", "toy_child_free", "toy_child_close"), IsEmpty());
    EXPECT_THAT(doubts("&dir->mutex", "toy_free", "toy_parent_free"), IsEmpty());
    EXPECT_THAT(doubts("toy_mutex", "toy_child_free", "toy_parent_free"), IsEmpty());
    EXPECT_THAT(doubts("&dir->mutex", "toy_child_free", "toy_parent_free", "ffff888012345678"), IsEmpty());
}

TEST(Repro, OneDevicesProbeAndRemoveCannotOverlap) {
    const std::string removal = "toy_unlink toy_detach auxiliary_bus_remove";
    const std::string probe = "toy_link toy_attach auxiliary_bus_probe really_probe";
    EXPECT_THAT(cycle_doubts("&dev->mutex", removal, probe), ElementsAre(HasSubstr("probe and remove cannot overlap")));
    // Two devices can meet on global locks.
    EXPECT_THAT(cycle_doubts("toy_list_mutex", removal, probe), IsEmpty());
    EXPECT_THAT(cycle_doubts("&dev->mutex", "toy_unlink other_detach auxiliary_bus_remove", probe), IsEmpty());
    EXPECT_THAT(cycle_doubts("&dev->mutex", "toy_unlink toy_remove toy_ioctl", probe), IsEmpty());
    EXPECT_THAT(cycle_doubts("&dev->mutex", removal, "toy_tick call_timer_fn " + probe), IsEmpty());
}

TEST(Repro, ADiagramsEntryFunctionsMayShowThatItsColumnsCannotOverlap) {
    const auto doubts = [](const std::string& left, const std::string& right, const std::string& lock = "&dev->x") {
        return sim::reader::read_report(diagram({left + "()", ">" + right + "()", "mutex_lock(" + lock + ")",
                                                 ">mutex_lock(&y)", "mutex_lock(&y)", ">mutex_lock(" + lock + ")"}))
            .doubts;
    };
    EXPECT_THAT(doubts("toy_cleanup_module", "toy_init_module", "&x"), ElementsAre(HasSubstr("init and exit")));
    EXPECT_THAT(doubts("toy_probe", "toy_remove"), ElementsAre(HasSubstr("probe and remove")));
    EXPECT_THAT(doubts("toy_probe", "toy_remove", "&x"), IsEmpty());
    EXPECT_THAT(doubts("toy_probe", "toy_qp_remove"), IsEmpty());
    EXPECT_THAT(doubts("toy_module_init", "other_module_exit"), IsEmpty());
    EXPECT_THAT(doubts("toy_qp_init", "toy_qp_exit"), IsEmpty());
}

TEST(Repro, AWaitThatCanEndEarlyIsAnAssumptionAndItsAdviceFitsItsKind) {
    const auto assumptions = [](const std::string& wait, const std::string& signal = "complete") {
        return sim::reader::read_report(
                   diagram({"mutex_lock(&x)", wait + "(&done, 5)", ">mutex_lock(&x)", ">" + signal + "(&done)"}))
            .assumptions;
    };
    const auto completion = HasSubstr("call complete()");
    const auto drawn = HasSubstr("someone drew");
    EXPECT_THAT(assumptions("wait_for_completion"), ElementsAre(completion, drawn));
    EXPECT_THAT(assumptions("wait_for_completion_timeout"), ElementsAre(HasSubstr("times out"), completion, drawn));
    EXPECT_THAT(assumptions("wait_for_completion_killable"), ElementsAre(HasSubstr("fatal signal"), completion, drawn));
    EXPECT_THAT(assumptions("wait_event", "wake_up"), ElementsAre(HasSubstr("wake_up()"), drawn));
    EXPECT_THAT(assumptions("wait_event_interruptible_timeout", "wake_up"),
                ElementsAre(HasSubstr("times out"), HasSubstr("wake_up()"), drawn));
    const std::string lost = diagram({">init_completion(&done)", "wait_for_completion_interruptible(&done)"});
    EXPECT_THAT(sim::reader::read_report(lost).assumptions, Contains(HasSubstr("at a signal")));
}

/// CPU0 holds x and then runs `rows`, while CPU1 takes y and then x. Gives the assumptions, or the refusal.
std::string against_inversion(std::vector<std::string> rows) {
    rows.insert(rows.begin(), {"mutex_lock(&x);", ">mutex_lock(&y);", ">mutex_lock(&x);"});
    try {
        return sim::join(sim::reader::read_report(diagram(rows)).assumptions, "\n");
    } catch (const InputError& error) {
        return error.what();
    }
}

TEST(Repro, ATrylockLoopThatBacksOffIsNoDeadlock) {
    const std::vector<std::vector<std::string>> loops{
        {"while (!mutex_trylock(&y)) {", "mutex_unlock(&x);", "mutex_lock(&x);", "}"},
        {"while (!mutex_trylock(&y))", "{", "", "  mutex_unlock(&x);", "  mutex_lock(&x);", "}"},
        {"while (!mutex_trylock(&y))", "  mutex_unlock(&x)", "  mutex_lock(&x)"},
        {"while (!mutex_trylock(&y)) { mutex_unlock(&x); mutex_lock(&x); }"},
        {"do {", "  mutex_unlock(&x);", "  mutex_lock(&x);", "} while (!mutex_trylock(&y));"},
        {"if (!mutex_trylock(&y)) {", "  mutex_unlock(&x);", "  goto retry;", "}"},
    };
    for (const auto& loop : loops) {
        EXPECT_THAT(against_inversion(loop), HasSubstr("backs off, releasing x")) << diagram(loop);
    }
    EXPECT_THAT(against_inversion({"if (!mutex_trylock(&y)) {", "  mutex_unlock(&x);", "  mutex_lock(&y);",
                                   "  mutex_lock(&x);", "}"}),
                HasSubstr("no task waits"));
    EXPECT_THAT(against_inversion({"while (!mutex_trylock(&y))", "mutex_unlock(&x)", "mutex_lock(&x)"}),
                HasSubstr("neither braces nor indentation"));
}

TEST(Repro, ATrylockLoopThatKeepsTheLockIsADeadlock) {
    const std::vector<std::vector<std::string>> loops{
        {"while (!mutex_trylock(&y))", "  msleep(1);", "mutex_unlock(&x);"},
        {"while (!mutex_trylock(&y));", "mutex_unlock(&x);"},
        {"while (!mutex_trylock(&y)) {", "  msleep(1);", "}", "  mutex_unlock(&x);"},
        {"do {", "  msleep(1);", "} while (!mutex_trylock(&y));", "mutex_unlock(&x);"},
        {"mutex_lock(&z);", "while (!mutex_trylock(&y)) {", "  mutex_unlock(&z);", "  mutex_lock(&z);", "}"},
        {"retry:", "mutex_lock(&z);", "if (!mutex_trylock(&y)) {", "  mutex_unlock(&z);", "  goto retry;", "}"},
    };
    for (const auto& loop : loops) {
        EXPECT_THAT(against_inversion(loop), HasSubstr("keeps trying")) << diagram(loop);
    }
    EXPECT_THAT(against_inversion({fmt::format("{:40}while (busy)", "mutex_trylock(&y)")}), HasSubstr("no task waits"));
}

TEST(Repro, AHangOfTheModuleIsNeverCalledRealOrConfirming) {
    TemporaryFolder folder;
    const Options input{.input = sample("recursion-two-objects"), .folder = folder.path()};
    const Outcome json = run_verbsim({"repro", "-", "--json"}, input);
    EXPECT_EQ(json.field("/findings/0/confirmed"), "false");
    const std::string text = run_verbsim({"repro", "-"}, input).out;
    EXPECT_TRUE(text.starts_with("This may be a false alarm")) << text;
    for (const std::string& said : {text, run_verbsim({"replay", json.findings().back().replay}, input).out}) {
        EXPECT_THAT(said,
                    testing::AllOf(HasSubstr("deadlock"), Not(HasSubstr("real hang")), Not(HasSubstr("confirm"))));
    }
    EXPECT_THAT(run_verbsim({"repro", "-", "--param", "distinct=1", "--schedules", "100", "--json"}, input).kinds(),
                Not(Contains("deadlock")));
}

TEST(Repro, WhatTheModuleChangesOrTheTextLacksIsSaid) {
    const auto assumptions = [](const std::string& name) { return sim::reader::read_report(sample(name)).assumptions; };
    EXPECT_THAT(assumptions("diagram-flush"), Contains(HasSubstr("keeps trying")));
    EXPECT_THAT(assumptions("diagram-completion"), Not(Contains(HasSubstr("keeps trying"))));
    EXPECT_THAT(assumptions("cycle-cut").front(), HasSubstr("Get the whole report"));
    EXPECT_THAT(assumptions("cycle-cut"), Not(Contains(HasSubstr("lockdep_set_class"))));
    EXPECT_THAT(sim::reader::read_report(sample("cycle-preempt-rt")).source, Not(HasSubstr("SPINLOCK")));
}

TEST(Repro, TheClaimNamesTheCallerAndSaysNoMoreThanTheText) {
    const auto claim = [](const std::string& name) { return sim::reader::read_report(sample(name)).claim; };
    EXPECT_EQ(claim("sleep-two-traces"), "toy_tick() calls down_write(), which may sleep, inside a softirq.");
    EXPECT_THAT(claim("cycle-cut"), testing::StartsWith("At least "));
    EXPECT_THAT(claim("cycle-links"), testing::StartsWith("3 lock classes"));
}

TEST(Repro, IndentingADiagramWithTabsChangesNothing) {
    const std::vector<std::string> rows{"    CPU0            CPU1            CPU2",
                                        "lock(a)",
                                        "                 lock(b)",
                                        "                 lock(a)",
                                        "\t\t\t\tlock(c)",
                                        "\t\t\t\tlock(b)",
                                        "lock(c)"};
    for (std::size_t depth = 0; depth <= 12; ++depth) {
        const std::string indent(depth, ' ');
        EXPECT_THAT(sim::reader::read_report(indent + sim::join(rows, "\n" + indent)).locks,
                    testing::UnorderedElementsAre("a", "b", "c"))
            << depth;
    }
}

TEST(Repro, TakesTheFirstUsableReportOrTheOneAskedFor) {
    const Options log{.input = "Subject: possible circular locking dependency in toy\n" + sample("sleep") +
                               sample("recursion-same")};
    EXPECT_EQ(run_verbsim({"repro", "-", "--json"}, log).field("/report/kind"), "sleep-in-atomic");
    EXPECT_EQ(run_verbsim({"repro", "-", "--json", "--report", "2"}, log).field("/report/kind"), "recursive-locking");
    EXPECT_THAT(run_verbsim({"repro", "-", "--report", "3"}, log).err, HasSubstr("2 usable reports"));
}

TEST(Repro, HostileNamesStayNames) {
    const std::string name = "a\"); */ BUG(); /* %n ?\?/ (\\";
    const Outcome outcome =
        expect_reproduced("WARNING: possible recursive locking detected\nx/1 is trying to acquire lock:\n ((" + name +
                              ")){+.+.}, at: while+0x1/0x2\nbut task is already holding lock:\n ((" + name +
                              ")){+.+.}, at: panic+0x1/0x2\n",
                          "recursive-locking");
    EXPECT_EQ(outcome.findings().at(0).locks.at(0), "(" + name + ")");
    EXPECT_THAT(outcome.kinds(), Not(Contains("crash")));
}

TEST(Repro, SaysWhatItFoundAndWhatIsMissing) {
    const std::string cycle = sample("cycle-work");
    const std::vector<std::pair<std::string, std::string>> cases{
        {"", "no text"},
        {"Dear all,\nit hangs.\n", "no report"},
        {"INFO: task a:1 blocked for more than 120 seconds.\nShowing all locks held in the system:\n1 lock held by "
         "a/1:\n #0: (&a->b){+.+.}, at: f+0x1/0x2\n",
         "a hung task"},
        {"BUG: KASAN: use-after-free in f+0x1/0x2\n", "KASAN"},
        {cycle.substr(0, cycle.find("rmmod")), "is trying to acquire"},
        {cycle.substr(0, cycle.find("but task")), "is already held"},
        {"CPU0      CPU1\nlock(a)\n          lock(a)\nlock(b)\n          lock(b)\n", "no task waits"},
        {"CPU0          CPU1\nlock(a)       lock(b)\nlock(b)       lock(&dev->\n", "is cut off"},
        {"CPU0                      CPU1\nwait_for_completion(x)\n                          complete(x)\n",
         "no task waits"},
    };
    for (const auto& [input, complaint] : cases) {
        const Outcome outcome = run_verbsim({"repro", "-", "--json"}, {.input = input});
        EXPECT_EQ(outcome.status, 2) << input;
        EXPECT_THAT(outcome.field("/error"), HasSubstr(complaint));
    }
    EXPECT_THAT(run_verbsim({"repro", "/dev/zero"}).err, HasSubstr("256 MiB"));
    EXPECT_THAT(run_verbsim({"repro", "absent.txt"}).err, HasSubstr("cannot read"));
    EXPECT_THAT(run_verbsim({"repro", "iwpm-hello", "--emit", "a.c"}).err, HasSubstr("--emit"));
}

}  // namespace
}  // namespace verbsim::test
