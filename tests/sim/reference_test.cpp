// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// verbsim against what the real kernel did with the reference modules.
#include <gmock/gmock.h>

#include <map>
#include <sstream>

#include "tests/support/command.hpp"
#include "tests/support/paths.hpp"

namespace verbsim::test {
namespace {

using Words = std::vector<std::string>;

Words split(const std::string& text, char separator) {
    Words words;
    std::istringstream stream(text);
    for (std::string word; std::getline(stream, word, separator);) {
        words.push_back(word);
    }
    return words;
}

/// Without the heading, and padded to four columns.
std::vector<Words> read_table(const std::string& file) {
    std::vector<Words> rows;
    for (const std::string& line : split(contents_of(shared_root() / file), '\n')) {
        rows.push_back(split(line, '\t'));
        rows.back().resize(4);
    }
    return {rows.begin() + 1, rows.end()};
}

TEST(Reference, FirstFindingsAreLockdeps) {
    VERBSIM_SKIP_WITHOUT_SHARED();
    const auto rows = read_table("locking/verdicts.tsv");
    ASSERT_FALSE(rows.empty());
    for (const Words& row : rows) {
        SCOPED_TRACE(row[0]);
        const Outcome outcome = run_verbsim({"run", shared_root() / "locking" / (row[0] + ".c"), "--json"});
        ASSERT_EQ(outcome.status, row[1] == "clean" ? 0 : 1) << outcome;
        if (row[1] != "clean") {
            EXPECT_EQ(outcome.findings()[0].kind, row[1]);
            EXPECT_EQ(outcome.findings()[0].locks, split(row[2], ';'));
            EXPECT_THAT(outcome.kinds(), testing::IsSupersetOf(split(row[3], ';')));
        }
    }
}

TEST(Reference, RandomProgramsAgreeWithLockdep) {
    VERBSIM_SKIP_WITHOUT_SHARED();
    std::map<std::string, std::string> first;
    for (const ReportedFinding& finding :
         run_verbsim({"run", shared_root() / "random/programs.c", "--json"}).findings()) {
        const std::string& lock = finding.locks.at(0);
        first.try_emplace(lock.substr(1, lock.find('_') - 1), finding.kind);
    }
    ASSERT_FALSE(first.empty());
    for (const Words& row : read_table("random/verdicts.tsv")) {
        EXPECT_EQ(first.try_emplace(row[0], "clean").first->second, row[1]) << "case " << row[0];
    }
}

TEST(Reference, RacesAreFoundOnEachSeedAndTheirTwinsAreClean) {
    VERBSIM_SKIP_WITHOUT_SHARED();
    const auto rows = read_table("races/expected.tsv");
    ASSERT_FALSE(rows.empty());
    for (const Words& row : rows) {
        const std::string file = shared_root() / "races" / (row[0] + ".c");
        if (row[1] == "clean") {
            EXPECT_EQ(run_verbsim({"explore", file, "--schedules", "100000"}).status, 0) << row[0];
            EXPECT_EQ(run_verbsim({"explore", file, "--check", "data-race", "--schedules", "300"}).status, 0) << row[0];
            continue;
        }
        EXPECT_THAT(
            run_verbsim({"explore", file, "--strategy", "exhaustive", "--schedules", "1000000", "--json"}).kinds(),
            testing::Contains(row[1]))
            << row[0];
        for (int seed = 1; seed <= 20; ++seed) {
            const Words kinds = run_verbsim({"explore", file, "--seed", std::to_string(seed), "--json"}).kinds();
            EXPECT_EQ(kinds.empty() ? "" : kinds[0], row[1]) << row[0] << ", seed " << seed;
        }
    }
}

TEST(Reference, VerdictsAreRight) {
    VERBSIM_SKIP_WITHOUT_SHARED();
    const auto rows = read_table("verdicts/cases.tsv");
    ASSERT_FALSE(rows.empty());
    const TemporaryFolder out;
    for (const Words& row : rows) {
        SCOPED_TRACE(row[0]);
        Words arguments = split(row[1], ' ');
        arguments.insert(arguments.end(), {"--json", "--out", out.path()});
        const Outcome outcome = run_verbsim(arguments, {.folder = shared_root() / "verdicts"});
        EXPECT_EQ(outcome.field("/incomplete").empty() ? std::to_string(outcome.status) : "incomplete", row[2])
            << outcome;
        if (row[2] == "incomplete") {
            EXPECT_EQ(outcome.status, 1);
        } else if (row[3] != "-") {
            EXPECT_THAT(outcome.kinds(), testing::Contains(testing::AnyOfArray(split(row[3], '|'))));
        }
    }
}

TEST(Reference, ReleasedSchedulesEndInTheirFindings) {
    VERBSIM_SKIP_WITHOUT_SHARED();
    int replayed = 0;
    for (const auto& entry : std::filesystem::directory_iterator(shared_root() / "released")) {
        if (entry.path().extension() == ".schedule") {
            const Outcome outcome = run_verbsim({"replay", entry.path(), "--json"});
            EXPECT_EQ(outcome.status, 0) << entry.path() << outcome;
            EXPECT_FALSE(outcome.findings().empty()) << entry.path();
            ++replayed;
        }
    }
    EXPECT_GT(replayed, 0);
}

}  // namespace
}  // namespace verbsim::test
