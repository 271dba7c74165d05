// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Makes a test of each "// expect: COMMAND => FINDINGS" line in the modules under tests/. The line 7 of
// tests/core/kernel/mutex.c is named core_kernel_mutex.line_7, or threaded_line_7 if it runs on real threads.
// FINDINGS is "clean", or kinds in order, each with an
// optional set of locks, as in "circular-locking(a;b), deadlock"; a last "..." allows more. A last
// "incomplete" says that there is no verdict, as when init fails; without it there must be one.
#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "sim/support/strings.hpp"
#include "tests/support/command.hpp"
#include "tests/support/paths.hpp"

namespace verbsim::test {
namespace {

using Strings = std::vector<std::string>;

/// The trimmed, non-empty pieces between separators outside parentheses, which lock names may contain.
Strings pieces(std::string_view text, char separator) {
    Strings result(1);
    int depth = 0;
    for (const char letter : text) {
        depth += static_cast<int>(letter == '(') - static_cast<int>(letter == ')');
        if (letter == separator && depth == 0) {
            result.emplace_back();
        } else {
            result.back() += letter;
        }
    }
    for (std::string& piece : result) {
        piece.erase(piece.find_last_not_of(' ') + 1).erase(0, piece.find_first_not_of(' '));
    }
    std::erase(result, "");
    return result;
}

bool is_finding(const std::string& expected, const ReportedFinding& finding) {
    const std::size_t open = expected.find('(');
    if (open == std::string::npos) {
        return expected == finding.kind;
    }
    const Strings locks = pieces(expected.substr(open + 1, expected.size() - open - 2), ';');
    return expected.substr(0, open) == finding.kind &&
           std::set(locks.begin(), locks.end()) == std::set(finding.locks.begin(), finding.locks.end());
}

bool matches(std::string verdict, const std::vector<ReportedFinding>& findings) {
    const bool allows_more = verdict.ends_with("...");
    verdict.resize(verdict.size() - (allows_more ? 3 : 0));
    const Strings expected = pieces(verdict, ',');
    if (expected == Strings{"clean"}) {
        return findings.empty();
    }
    return !expected.empty() &&
           (allows_more ? findings.size() >= expected.size() : findings.size() == expected.size()) &&
           std::equal(expected.begin(), expected.end(), findings.begin(), is_finding);
}

class Expectation : public testing::Test {
public:
    Expectation(std::filesystem::path file, std::string line) : file_(std::move(file)), line_(std::move(line)) {}

    void TestBody() override {
        const std::size_t arrow = line_.find("=>");
        ASSERT_NE(arrow, std::string::npos) << "no => in" << line_;
        Strings arguments = pieces(line_.substr(0, arrow), ' ');
        const TemporaryFolder out;
        arguments.insert(arguments.end(), {file_, "--json", "--out", out.path()});
        // Other modules on the command line are named relative to this one.
        const Outcome outcome = run_verbsim(arguments, {.folder = file_.parent_path()});

        SCOPED_TRACE(file_.string() + ":" + line_);
        ASSERT_LE(outcome.status, 1) << outcome;
        const std::vector<ReportedFinding> findings = outcome.findings();
        constexpr std::string_view no_verdict = " incomplete";
        std::string verdict = line_.substr(arrow + 2);
        const bool incomplete = verdict.ends_with(no_verdict);
        verdict.resize(verdict.size() - (incomplete ? no_verdict.size() : 0));
        EXPECT_TRUE(matches(incomplete && verdict.empty() ? "clean" : verdict, findings)) << outcome;
        EXPECT_EQ(!outcome.field("/incomplete").empty(), incomplete) << outcome;
        EXPECT_EQ(outcome.status == 0, !incomplete && findings.empty() != (arguments.front() == "repro"));
    }

private:
    std::filesystem::path file_;
    std::string line_;
};

void register_file(const std::string& file) {
    constexpr std::string_view marker = "// expect:";
    std::string suite = std::filesystem::path(file).lexically_relative("tests").replace_extension();
    const auto is_punctuation = [](unsigned char letter) { return std::isalnum(letter) == 0; };
    std::replace_if(suite.begin(), suite.end(), is_punctuation, '_');
    const std::string text = contents_of(source_root() / file);
    int number = 0;
    for (const std::string_view line : sim::split(text, '\n')) {
        ++number;
        if (line.starts_with(marker)) {
            const bool is_threaded = line.find("--engine threaded") != std::string_view::npos;
            const std::string name = (is_threaded ? "threaded_line_" : "line_") + std::to_string(number);
            testing::RegisterTest(suite.c_str(), name.c_str(), nullptr, nullptr, file.c_str(), number,
                                  [file, rest = std::string(line.substr(marker.size()))] {
                                      return new Expectation(source_root() / file, rest);
                                  });
        }
    }
}

[[maybe_unused]] const bool registered = [] {
    for (const std::string& file : source_files("tests")) {
        if (file.ends_with(".c")) {
            register_file(file);
        }
    }
    return true;
}();

TEST(ExpectLines, MatchKindsInOrderAndLocksAsASet) {
    const std::vector<ReportedFinding> two{{"circular-locking", {"(work)(&w)", "a"}, ""}, {"deadlock", {}, ""}};
    for (const char* verdict :
         {" circular-locking, deadlock", "circular-locking(a;(work)(&w)), ...", "circular-locking ..."}) {
        EXPECT_TRUE(matches(verdict, two)) << verdict;
        EXPECT_FALSE(matches(verdict, {})) << verdict;
    }
    for (const char* verdict : {"clean", "", "...", "circular-locking", "deadlock, circular-locking",
                                "circular-locking(a), deadlock", "circular-locking, deadlock, leak, ..."}) {
        EXPECT_FALSE(matches(verdict, two)) << verdict;
    }
    EXPECT_TRUE(matches(" clean", {}));
}

}  // namespace
}  // namespace verbsim::test
