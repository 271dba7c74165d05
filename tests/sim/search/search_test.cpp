// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <gmock/gmock.h>

#include <algorithm>
#include <regex>

#include "tests/support/command.hpp"
#include "tests/support/paths.hpp"

namespace verbsim::test {
namespace {

using testing::HasSubstr;
using Words = std::vector<std::string>;

Outcome explore_for(const std::string& word, Words options, const Options& how = {}) {
    options.insert(options.begin(), {"explore", source_root() / "tests/sim/search/interleavings.c", "--json", "--param",
                                     "target=" + word});
    return run_verbsim(options, how);
}

TEST(Exhaustive, FindsEveryInterleavingWithTheFewestPreemptions) {
    std::string word = "aaabbb";
    do {
        // Each change of letter is a preemption, except the one after a thread's last letter.
        int changes = 0;
        for (std::size_t index = 1; index < word.size(); ++index) {
            changes += word[index] != word[index - 1] ? 1 : 0;
        }
        const auto bounded = [&](int bound) {
            return explore_for(word, {"--param", "bystanders=0", "--strategy", "exhaustive", "--schedules", "1000000",
                                      "--preemptions", std::to_string(bound)});
        };
        EXPECT_EQ(bounded(changes - 1).status, 1) << word;
        EXPECT_EQ(
            explore_for(word, {"--param", "bystanders=0", "--strategy", "exhaustive", "--schedules", "1000000"}).status,
            1)
            << word;
        if (changes >= 2) {
            const Outcome short_of_it = bounded(changes - 2);
            EXPECT_EQ(short_of_it.status, 0) << word;
            EXPECT_EQ(short_of_it.field("/exhaustive"), "true");
            EXPECT_EQ(short_of_it.field("/covered_preemptions"), std::to_string(changes - 2));
        }
    } while (std::next_permutation(word.begin(), word.end()));
}

TEST(Exhaustive, SaysWhetherItCoveredEverything) {
    const Outcome whole =
        explore_for("", {"--param", "bystanders=0", "--strategy", "exhaustive", "--schedules", "1000000"});
    EXPECT_EQ(whole.field("/exhaustive"), "true") << whole;
    EXPECT_EQ(whole.field("/covered_preemptions"), "");
    EXPECT_EQ(explore_for("", {"--strategy", "exhaustive", "--schedules", "5"}).field("/exhaustive"), "");
}

TEST(Exhaustive, ClaimsNothingThatItsBoundsKeptOut) {
    TemporaryFolder folder;
    const std::string module = folder.write("periodic.c", R"(#include <linux/module.h>
static void tick(struct timer_list *timer) { mod_timer(timer, jiffies + HZ); }
static DEFINE_TIMER(timer, tick);
static int start(void) { mod_timer(&timer, jiffies + HZ); return 0; }
module_init(start);
)");
    const Outcome outcome =
        run_verbsim({"explore", module, "--strategy", "exhaustive", "--preemptions", "0", "--json"});
    EXPECT_EQ(outcome.status, 0) << outcome;
    EXPECT_EQ(outcome.field("/exhaustive"), "");
    EXPECT_THAT(outcome.field("/bounds"), HasSubstr("stay loaded for at most"));
}

TEST(Replay, SearchesNearStepsThatNoLongerFit) {
    TemporaryFolder folder;
    const Outcome found = explore_for("abbaba", {}, {.folder = folder.path()});
    const std::string text = contents_of(folder.path() / found.findings().at(0).replay);
    const auto replay = [&](const std::string& schedule) {
        return run_verbsim({"replay", folder.write("out/changed.schedule", schedule), "--json"});
    };
    EXPECT_THAT(replay(text).field("/notes"), HasSubstr("ended as recorded"));
    const Outcome shifted = replay(std::regex_replace(text, std::regex(R"(("turns": \[\[1,\d+\]),\[\d+,\d+\])"), "$1"));
    EXPECT_EQ(shifted.status, 0) << shifted;
    EXPECT_THAT(shifted.field("/notes"), HasSubstr("searched near"));
    EXPECT_EQ(replay(std::regex_replace(text, std::regex(R"("kind":"[a-z-]+")"), R"("kind":"leak")")).status, 1);
}

TEST(Search, ShrinksToFewPreemptions) {
    for (const char* seed : {"1", "2", "3"}) {
        EXPECT_THAT(explore_for("aabbba", {"--strategy", "random", "--seed", seed}).field("/findings/0/preemptions"),
                    testing::AnyOf("1", "2"));
    }
}

TEST(Search, JobsFindTheSame) {
    int found_by_a_worker = 0;
    for (const char* seed : {"1", "2", "3", "4"}) {
        const auto with_jobs = [&](const char* jobs) {
            const TemporaryFolder folder;
            const Outcome outcome =
                explore_for("abbaba", {"--strategy", "pct", "--seed", seed, "--jobs", jobs}, {.folder = folder.path()});
            return Words{outcome.field("/schedules"), outcome.field("/findings"),
                         contents_of(folder.path() / outcome.findings().at(0).replay)};
        };
        const Words alone = with_jobs("1");
        EXPECT_EQ(with_jobs("3"), alone);
        found_by_a_worker += std::stoi(alone[0]) > 200 ? 1 : 0;
    }
    EXPECT_GT(found_by_a_worker, 0);
}

TEST(Search, ShardsShareOutTheSchedules) {
    int total = 0;
    for (const char* shard : {"1/3", "2/3", "3/3"}) {
        const int part = std::stoi(explore_for("", {"--schedules", "3000", "--shard", shard}).field("/schedules"));
        EXPECT_NEAR(part, 1000, 150);
        total += part;
    }
    EXPECT_EQ(total, 3000);
}

TEST(Search, OnlyTheShardThatRunsALoneScheduleClaimsToBeExhaustive) {
    TemporaryFolder folder;
    const std::string module = folder.write(
        "lone.c", "#include <linux/module.h>\nstatic int start(void) { return 0; }\nmodule_init(start);\n");
    EXPECT_THAT(run_verbsim({"explore", module, "--shard", "1/2"}).out, HasSubstr("covers every"));
    EXPECT_THAT(run_verbsim({"explore", module, "--shard", "2/2"}).out,
                testing::AllOf(HasSubstr("shard 1 runs it"), testing::Not(HasSubstr("covers every"))));
}

TEST(Search, CtrlCPrintsWhatWasFound) {
    const TemporaryFolder folder;
    const Outcome outcome =
        run_program({"timeout", "--preserve-status", "--foreground", "-s", "INT", "1", build_root() / "bin/verbsim",
                     "explore", "iwpm-hello", "--keep-going", "--schedules", "1000000000", "--jobs", "2", "--json"},
                    {.folder = folder.path()});
    EXPECT_EQ(outcome.status, 1) << outcome;
    EXPECT_EQ(outcome.field("/interrupted"), "true");
    EXPECT_THAT(outcome.kinds(), testing::Contains("deadlock"));
}

TEST(Search, TellsAModuleThatIsNotDeterministic) {
    TemporaryFolder folder;
    const auto module = folder.write("clock.c", R"(#include <linux/module.h>
#include <linux/mutex.h>
static DEFINE_MUTEX(lock);
static int __init start(void) {
    for (int i = __builtin_ia32_rdtsc() % 61; i > 0; i--) { mutex_lock(&lock); mutex_unlock(&lock); }
    return 0;
}
module_init(start);
)");
    const Outcome outcome = run_verbsim({"explore", module, "--json"});
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.field("/error"), HasSubstr("not deterministic"));
}

TEST(Suppressions, SilenceOnlyWhatTheyName) {
    TemporaryFolder folder;
    const auto explore_with = [&](const std::string& rules) {
        return run_verbsim({"explore", "iwpm-hello", "--keep-going", "--schedules", "200", "--json", "--suppressions",
                            folder.write("known", rules)});
    };
    const Outcome some = explore_with(
        "\xef\xbb\xbf# known\r\n\r\nrecursive-locking: &rdma_nl_types[idx].sem  # why\r\n"
        "recursive-locking:__netlink_dump_*\r\nleak:*\r\n");
    EXPECT_THAT(some.kinds(), testing::ElementsAre("deadlock", "deadlock"));
    EXPECT_EQ(some.field("/suppressed"), "2");
    EXPECT_EQ(explore_with("*:netlink*.cpp\n").status, 0);
    const Outcome wrong = explore_with("\ndedlock:x\n");
    EXPECT_EQ(wrong.status, 2);
    EXPECT_THAT(wrong.err, testing::AllOf(HasSubstr("known:2"), HasSubstr("deadlock")));
}

TEST(Suppressions, AChainLeavesTheSameLineUnderAnotherCaller) {
    TemporaryFolder folder;
    const auto status_with = [&](const std::string& rules) {
        return run_verbsim({"explore", source_root() / "tests/sim/search/two_callers.c", "--schedules", "200", "--out",
                            folder.path(), "--suppressions", folder.write("known", rules)})
            .status;
    };
    EXPECT_EQ(status_with("warning:complain < in_work\nwarning:complain < in_init\n"), 0);
    EXPECT_EQ(status_with("warning:complain < in_*\n"), 0);
    EXPECT_EQ(status_with("warning:complain < in_work\n"), 1);
    EXPECT_EQ(status_with("warning:complain < in_init\n"), 1);
    EXPECT_EQ(status_with("warning:in_* < *\n"), 1);
}

/// The kinds that are left, which a search and a single run have to agree on.
std::vector<std::string> left_by(const std::string& rules, const std::string& show = "warning") {
    TemporaryFolder folder;
    const auto kinds_in = [&](const char* command) {
        return run_verbsim({command, source_root() / "tests/sim/search/chains.c", "--param", "show=" + show, "--json",
                            "--out", folder.path(), "--suppressions", folder.write("known", rules)})
            .kinds();
    };
    std::vector<std::string> kinds = kinds_in("run");
    EXPECT_EQ(kinds_in("explore"), kinds) << rules;
    return kinds;
}

TEST(Suppressions, AChainNeedNotNameTheFramesThatAReportHides) {
    EXPECT_THAT(left_by("warning:complain < put_last < start"), testing::IsEmpty());
    EXPECT_THAT(left_by("warning:complain < kref_put < put_last"), testing::IsEmpty());
    EXPECT_THAT(left_by("warning:complain < start"), testing::ElementsAre("warning"));
}

TEST(Suppressions, AChainMatchesTheCallersOfALeak) {
    EXPECT_THAT(left_by("leak:make < make_one\nleak:make < make_other < start", "leaks"), testing::IsEmpty());
    for (const char* rules : {"", "leak:make < make_one", "leak:make < make_other"}) {
        EXPECT_THAT(left_by(rules, "leaks"), testing::ElementsAre("leak")) << rules;
    }
}

TEST(Suppressions, WithAsksForAnotherPlace) {
    EXPECT_THAT(left_by("warning:complain < put_last with chains.c"), testing::IsEmpty());
    EXPECT_THAT(left_by("warning:complain < put_last with other.c"), testing::ElementsAre("warning"));
}

TEST(Suppressions, WhileAsksForACallInAnotherTask) {
    EXPECT_THAT(left_by("warning:complain < put_last while linger", "overlap"), testing::IsEmpty());
    EXPECT_THAT(left_by("warning:complain while linger"), testing::ElementsAre("warning"));
    EXPECT_THAT(left_by("warning:complain while start", "overlap"), testing::ElementsAre("warning"));
}

}  // namespace
}  // namespace verbsim::test
