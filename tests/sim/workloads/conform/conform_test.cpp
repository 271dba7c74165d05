// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <gtest/gtest.h>

#include "tests/support/command.hpp"
#include "tests/support/paths.hpp"

namespace verbsim::test {
namespace {

using Words = std::vector<std::string>;

bool contains(const std::string& text, std::string_view part) {
    return text.find(part) != std::string::npos;
}

Outcome conform_broken(const std::string& fault, const Words& more, const Options& options = {}) {
    Words arguments{"conform", "roce",           source_root() / "tests/sim/workloads/conform/broken.c",
                    "--param", "fault=" + fault, "--jobs=1"};
    arguments.insert(arguments.end(), more.begin(), more.end());
    return run_verbsim(arguments, options);
}

TEST(Conform, RocePassesAllThatApply) {
    const Outcome outcome = run_verbsim({"conform", "roce", "--json", "--jobs=1"});
    EXPECT_EQ(outcome.status, 0) << outcome.field("/failed") << outcome.err;
    EXPECT_NE(outcome.field("/passed/250"), "");
    EXPECT_EQ(outcome.field("/failed"), "[]");
    EXPECT_EQ(outcome.field("/skipped"), R"(["mr.read-with-invalidate"])");
    EXPECT_EQ(outcome.field("/findings"), "[]");
}

class ConformProfile : public testing::TestWithParam<const char*> {};

TEST_P(ConformProfile, FailsExactlyItsKnownFailures) {
    const Outcome outcome = run_verbsim({"conform", GetParam(), "--json", "--jobs=1", "--schedules=2"});
    EXPECT_EQ(outcome.status, 0) << outcome.field("/failed") << outcome.err;
    EXPECT_EQ(outcome.field("/unexpected_passes"), "[]");
    EXPECT_NE(outcome.field("/passed/100"), "");
}

INSTANTIATE_TEST_SUITE_P(Shipped, ConformProfile,
                         testing::Values("iwarp", "siw-like", "rxe-like", "mlx4-like", "hns-like", "ud-only",
                                         "strict"));

struct Fault {
    const char* name;
    const char* caught_by;
    const char* kind;
    const char* summary;
};

std::ostream& operator<<(std::ostream& stream, const Fault& fault) {
    return stream << fault.name;
}

constexpr std::array faults{
    Fault{"sleep-in-post", "context.irqs-off", "contract", "mutex_lock"},
    Fault{"unlock-irq", "context.irqs-off", "contract", "turned them on"},
    Fault{"short-write", "rdma.write-sizes", "warning", "of a buffer is"},
    Fault{"any-access", "keys.write-no-access", "warning", "not \"remote access error\""},
    Fault{"loose-bounds", "keys.write-past-end", "warning", "not \"remote access error\""},
    Fault{"wrong-bad-wr", "post.bad-send-in-chain", "warning", "bad_wr"},
    Fault{"lost-flush", "errors.flush-receives", "warning", "where 3 was due"},
    Fault{"narrow-id", "post.wide-id", "warning", "was due"},
    Fault{"missed-rearm", "cq.notify-next", "warning", "1 times, not 2"},
    Fault{"no-missed-events", "cq.missed-events", "warning", "neither reported nor notified"},
    Fault{"leak", "qp.create", "leak", ""},
    Fault{"work-outlives-qp", "qp.create", "use-after-free", ""},
    // These two need an unlucky schedule.
    Fault{"unlocked-post", "race.two-senders", "warning", ""},
    Fault{"arm-eats-completion", "race.arm-and-completion", "warning", "neither reported nor notified"},
};

class BrokenDriver : public testing::TestWithParam<Fault> {};

TEST_P(BrokenDriver, FailsItsCaseAndReplays) {
    const Fault& fault = GetParam();
    const TemporaryFolder folder;
    const Outcome outcome = conform_broken(fault.name, {"--json", "--case", fault.caught_by, "--case", "device.load"},
                                           {.folder = folder.path()});
    ASSERT_EQ(outcome.status, 1) << outcome;
    EXPECT_EQ(outcome.field("/passed"), R"(["device.load"])");
    EXPECT_EQ(outcome.field("/failed/0"), fault.caught_by);
    EXPECT_EQ(outcome.kinds().at(0), fault.kind);
    EXPECT_TRUE(contains(outcome.field("/findings/0/summary"), fault.summary)) << outcome;

    const Outcome again = run_verbsim({"replay", outcome.findings().at(0).replay, "--json"}, {.folder = folder.path()});
    EXPECT_EQ(again.status, 0) << again;
    EXPECT_EQ(again.kinds().at(0), fault.kind);
}

INSTANTIATE_TEST_SUITE_P(Faults, BrokenDriver, testing::ValuesIn(faults));

TEST(Conform, TheWrapperAloneFailsNothing) {
    Words cases;
    for (const Fault& fault : faults) {
        cases.insert(cases.end(), {"--case", fault.caught_by});
    }
    const Outcome outcome = conform_broken("none", cases);
    EXPECT_EQ(outcome.status, 0) << outcome;
}

TEST(Conform, AFailureGivesItsRuleFindingAndReplay) {
    const Outcome outcome = conform_broken("narrow-id", {"--case", "post.wide-id", "--case", "*.empty"});
    EXPECT_EQ(outcome.status, 1);
    for (const char* part : {"FAIL  post.wide-id", "Rule: A completion gives back all 64 bits of wr_id.", "wide_id ",
                             "replay out/conform-post.wide-id.schedule", "2 passed, 1 failed, 0 skipped"}) {
        EXPECT_TRUE(contains(outcome.out, part)) << part << outcome;
    }
}

TEST(Conform, FailuresThatRepeatAreToldOnceAndFitThePage) {
    TemporaryFolder folder;
    const auto twice = folder.write("twice.c",
                                    "#include <linux/module.h>\nstatic int start(void)\n{\n"
                                    "\tWARN(1, \"one\");\n\tWARN(1, \"two\");\n\treturn 0;\n}\nmodule_init(start);\n");
    const Outcome outcome =
        run_verbsim({"conform", "roce", twice, "--case", "qp.create", "--case", "qp.refusal-changes-nothing"},
                    {.folder = folder.path()});
    EXPECT_EQ(outcome.status, 1);
    EXPECT_TRUE(contains(outcome.out, "#2 warning") && contains(outcome.out, "As in qp.create")) << outcome;
    EXPECT_EQ(outcome.out.find("#2 warning"), outcome.out.rfind("#2 warning"));
    EXPECT_TRUE(contains(outcome.out, "\\\n    replay out/conform-qp.refusal-changes-nothing.schedule")) << outcome;
}

TEST(Conform, KtapHasAPlanAndOnlyCommentsBesideResults) {
    const Outcome outcome = conform_broken(
        "markup", {"--format=ktap", "--case=device.load", "--case=qp.create", "--case=mr.read-with-invalidate"});
    EXPECT_EQ(outcome.status, 1);
    std::istringstream lines(outcome.out);
    std::string results;
    for (std::string line; std::getline(lines, line);) {
        results += line.starts_with('#') ? "" : line + '\n';
    }
    EXPECT_EQ(results,
              "KTAP version 1\n1..3\nok 1 device.load\nnot ok 2 qp.create\n"
              "ok 3 mr.read-with-invalidate # SKIP only iWARP has this rule\n");
}

TEST(Conform, JunitKeepsADriversTextAsText) {
    const Outcome outcome = conform_broken("markup", {"--format=junit", "--case=device.load", "--case=qp.create"});
    EXPECT_EQ(outcome.status, 1);
    EXPECT_TRUE(contains(outcome.out, R"(tests="2" failures="1")")) << outcome;
    EXPECT_TRUE(contains(outcome.out, R"(&lt;/failure&gt; &amp; &quot;]]&gt;&quot; \x01\xff é)")) << outcome;
    EXPECT_EQ(outcome.out.find("</failure>"), outcome.out.rfind("</failure>"));
}

Outcome conform_profile(const std::string& settings, const Words& more) {
    TemporaryFolder folder;
    folder.write("mine.toml", "version = 1\n" + settings);
    Words arguments{"conform", "mine.toml"};
    arguments.insert(arguments.end(), more.begin(), more.end());
    return run_verbsim(arguments, {.folder = folder.path()});
}

TEST(Conform, AKnownFailureDoesNotFailTheRun) {
    const std::string quirk = "[quirks]\nno_sqe_state = true\n";
    const Words options{"--case=errors.sqe-ud", "--case=cq.empty", "--json"};
    EXPECT_EQ(conform_profile(quirk, options).field("/failed"), R"(["errors.sqe-ud"])");

    const Outcome outcome = conform_profile("known_failures = ['errors.sqe-ud', 'cq.empty']\n" + quirk, options);
    EXPECT_EQ(outcome.status, 0) << outcome;
    EXPECT_EQ(outcome.field("/known_failures"), R"(["errors.sqe-ud"])");
    EXPECT_EQ(outcome.field("/unexpected_passes"), R"(["cq.empty"])");
    EXPECT_TRUE(contains(outcome.field("/notes/0"), "cq.empty passed")) << outcome;
}

TEST(Conform, AMissingCapabilitySkipsWithItsReason) {
    const Outcome outcome = conform_profile("[capabilities]\natomics = false\n", {"--case=atomic"});
    EXPECT_EQ(outcome.status, 1);
    EXPECT_TRUE(contains(outcome.out, "Incomplete: No case ran")) << outcome;
    EXPECT_TRUE(contains(outcome.out, "skip  atomic.fetch-add: the device has no atomics")) << outcome;
}

TEST(Conform, RefusesBadInput) {
    const auto expect_refusal = [](const Outcome& outcome, std::string_view message) {
        EXPECT_EQ(outcome.status, 2) << outcome;
        EXPECT_TRUE(contains(outcome.err, message)) << outcome;
    };
    expect_refusal(run_verbsim({"conform", "roce", "--case=cq.emty"}), "cq.empty");
    expect_refusal(run_verbsim({"conform", "rcoe"}), "roce");
    expect_refusal(run_verbsim({"conform", "roce", "--format=ktap", "--json"}), "--json");
    expect_refusal(run_verbsim({"run", "iwpm-hello", "--case=cq"}), "conform");
    expect_refusal(conform_profile("known_failures = ['cq.emty']\n", {}), "no conformance case");
}

}  // namespace
}  // namespace verbsim::test
