// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// `verbsim new`, the tutorial's commands, and the bugs of bugs/ planted one at a time.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>

#include "sim/commands/new_driver/rename.hpp"
#include "sim/support/strings.hpp"
#include "tests/support/exec.hpp"
#include "tests/support/paths.hpp"

namespace verbsim::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

/// A built Linux 6.12, or nothing.
fs::path built_kernel_tree() {
    const char* named = std::getenv("VERBSIM_LINUX");
    return named != nullptr && fs::exists(fs::path(named) / "Module.symvers") ? named : "";
}

TEST(NewDriver, WritesTheSkeletonUnderItsName) {
    const TemporaryFolder folder;
    const Outcome made = run_verbsim({"new", "my_nic2", "--json"}, {.folder = folder.path()});
    ASSERT_EQ(made.status, 0) << made;
    EXPECT_EQ(made.field("/folder"), "my_nic2");
    EXPECT_EQ(made.field("/findings"), "[]");
    const auto without_blanks = [](std::string text) {
        std::erase_if(text, [](char letter) { return letter == ' ' || letter == '\t'; });
        return text;
    };
    for (const std::string& file : source_files("drivers/skeleton")) {
        const std::string written = sim::renamed(file.substr(file.find("skeleton")), "my_nic2");
        EXPECT_THAT(made.field("/files"), HasSubstr(written));
        const std::string text = contents_of(folder.path() / written);
        EXPECT_EQ(without_blanks(text), without_blanks(sim::renamed(contents_of(source_root() / file), "my_nic2")));
        EXPECT_THAT(text, testing::Not(testing::ContainsRegex("[Ss]keleton|SKELETON"))) << written;
    }
}

TEST(NewDriver, KeepsLinesAlignedWithTheirParentheses) {
    EXPECT_EQ(sim::renamed_source("int skeleton_run(int a,\n\t\t int b)\n{\n\tSKELETON_X(f(1,\n\t\t     2));\n", "ab"),
              "int ab_run(int a,\n\t   int b)\n{\n\tAB_X(f(1,\n\t       2));\n");
}

TEST(NewDriver, RefusesBadNamesAndWritesNothing) {
    const TemporaryFolder folder;
    const std::vector<std::pair<std::string, std::string>> refusals{
        {"", "lower-case"},         {"My-NIC", "such as my_nic"},
        {"9p", "lower-case"},       {"../up", "lower-case"},
        {"a b", "such as a_b"},     {std::string(25, 'a'), "up to 23"},
        {"class", "C++"},           {"obj", "kbuild"},
        {"siw", "Linux has"},       {"roce", "built-in"},
        {"conform", "verbsim has"}, {"ib", "the kernel has"},
        {"pci", "the kernel has"},
    };
    for (const auto& [name, reason] : refusals) {
        const Outcome refused = run_verbsim({"new", name, "--json"}, {.folder = folder.path()});
        EXPECT_EQ(refused.status, 2) << name;
        EXPECT_THAT(refused.field("/error"), HasSubstr(reason)) << name;
    }
    EXPECT_EQ(run_verbsim({"new", "acme", "--seed", "2"}, {.folder = folder.path()}).status, 2);
    EXPECT_TRUE(fs::is_empty(folder.path()));
}

TEST(NewDriver, OverwritesNothing) {
    TemporaryFolder folder;
    const fs::path mine = folder.write("acme/Kbuild", "mine");
    const Outcome refused = run_verbsim({"new", "acme"}, {.folder = folder.path()});
    EXPECT_EQ(refused.status, 2);
    EXPECT_THAT(refused.err, HasSubstr("exists"));
    EXPECT_EQ(contents_of(mine), "mine");
}

TEST(NewDriver, LeavesNothingIfAFileCannotBeWritten) {
    const TemporaryFolder folder;
    const Outcome cut =
        run_program({"bash", "-c", "trap '' XFSZ; ulimit -f 4; \"$0\" new acme", build_root() / "bin/verbsim"},
                    {.folder = folder.path()});
    EXPECT_EQ(cut.status, 2) << cut;
    EXPECT_TRUE(fs::is_empty(folder.path()));
}

TEST(NewDriver, IsCleanUnderCheckpatchWithShortAndLongNames) {
    if (built_kernel_tree().empty()) {
        GTEST_SKIP() << "VERBSIM_LINUX names no built kernel tree";
    }
    const TemporaryFolder folder;
    for (const std::string& name : {std::string("x"), std::string(14, 'y')}) {
        ASSERT_EQ(run_verbsim({"new", name}, {.folder = folder.path()}).status, 0);
        const Outcome checked = run_program({"bash", "-c", "perl \"$0\" --no-tree --strict --terse -f $1/*.[ch]",
                                             built_kernel_tree() / "scripts/checkpatch.pl", name},
                                            {.folder = folder.path()});
        EXPECT_EQ(checked.status, 0) << checked;
    }
}

/// A `sh` block of the tutorial, and the `text` block after it, if any.
struct TutorialStep {
    std::string commands;
    std::string shown;
};

std::vector<TutorialStep> tutorial_steps() {
    const std::string page = contents_of(source_root() / "docs/driver.md");
    std::vector<TutorialStep> steps;
    std::string* block = nullptr;
    for (const std::string_view line : sim::split(page, '\n')) {
        if (line.starts_with("```")) {
            block = line == "```sh"     ? &steps.emplace_back().commands
                    : line == "```text" ? &steps.back().shown
                                        : nullptr;
        } else if (block != nullptr) {
            (*block += line) += '\n';
        }
    }
    return steps;
}

bool runs_programs(const TutorialStep& step) {
    return step.commands.find("verbsim exec") != std::string::npos;
}

Outcome follow(const TutorialStep& step, const fs::path& folder) {
    const std::string path = (build_root() / "bin").string() + ':' + std::getenv("PATH");
    const std::vector<std::string> command{"bash", "-ec", step.commands};
    const Options options{.folder = folder,
                          .environment = {"PATH=" + path, "KDIR=" + built_kernel_tree().string(),
                                          "VERBSIM_CACHE=" + (build_root() / "test-cache").string()},
                          .timeout_seconds = 900};
    Outcome outcome =
        runs_programs(step) ? run_isolated(command, Privilege::root, options) : run_program(command, options);
    EXPECT_EQ(outcome.status, step.commands.ends_with("# fails\n") ? 1 : 0) << step.commands << outcome;
    EXPECT_THAT(outcome.err, testing::Not(HasSubstr("warning"))) << step.commands;
    for (const std::string_view line : sim::split(step.shown, '\n')) {
        EXPECT_THAT(outcome.out, HasSubstr(std::string(line)));
    }
    return outcome;
}

bool needs_kernel(const TutorialStep& step) {
    return step.commands.find("$KDIR") != std::string::npos;
}

void follow_tutorial(const fs::path& folder) {
    int whole_suites = 0;
    for (TutorialStep step : tutorial_steps()) {
        if (needs_kernel(step) || (runs_programs(step) && !has_network_namespaces())) {
            continue;
        }
        // The run with --faults begins with these same searches, at their full depth.
        if (step.commands.ends_with("verbsim conform acme\n")) {
            step.commands.insert(step.commands.size() - 1, " --schedules 1");
        }
        const std::string out = follow(step, folder).out;
        ASSERT_FALSE(testing::Test::HasFailure());
        const auto lines = sim::split(out, '\n');
        whole_suites +=
            std::count_if(lines.begin(), lines.end(), [](auto line) { return line.starts_with("ok "); }) >= 250;
    }
    EXPECT_EQ(whole_suites, 2) << "once without --faults, and once with";
}

TEST(Tutorial, KbuildBuildsTheDriverWithoutWarnings) {
    if (built_kernel_tree().empty()) {
        GTEST_SKIP() << "VERBSIM_LINUX names no built kernel tree";
    }
    const TemporaryFolder folder;
    ASSERT_EQ(run_verbsim({"new", "acme"}, {.folder = folder.path()}).status, 0);
    const std::vector<TutorialStep> steps = tutorial_steps();
    const auto step = std::find_if(steps.begin(), steps.end(), needs_kernel);
    ASSERT_NE(step, steps.end());
    follow(*step, folder.path());
}

/// What follows "# KEY: " in a patch's heading.
std::string heading_of(const std::string& patch, const std::string& key) {
    const std::size_t start = patch.find("\n# " + key + ": ") + key.size() + 5;
    return patch.substr(start, patch.find('\n', start) - start);
}

/// Whether the report names a line of `file` that holds `text`. A function's first line is that of its brace.
bool names_line(const std::string& report, const fs::path& file, std::string_view text) {
    const std::string source = contents_of(file);
    const std::vector<std::string_view> lines = sim::split(source, '\n');
    for (std::size_t index = 0; index < lines.size(); ++index) {
        if (lines[index].find(text) == std::string_view::npos) {
            continue;
        }
        for (const bool is_heading = !lines[index].starts_with('\t'); is_heading && lines.at(index) != "{";) {
            ++index;
        }
        if (report.find(file.filename().string() + ':' + std::to_string(index + 1) + '\n') != std::string::npos) {
            return true;
        }
    }
    return false;
}

/// Each patch says which cases are enough to find its bug, the kind of the first finding, and a line to be named.
void plant_each_bug(const fs::path& folder) {
    const std::vector<std::string> files = source_files("tests/drivers/skeleton/bugs");
    ASSERT_GE(files.size(), 12U);
    for (const std::string& file : files) {
        SCOPED_TRACE(file);
        const std::string patch = contents_of(source_root() / file);
        const Options patching{.input = patch, .folder = folder};
        ASSERT_EQ(run_program({"patch", "-p0", "--fuzz=0"}, patching).status, 0);

        std::vector<std::string> command{"conform", "acme", "--jobs", "1"};
        const std::string options = heading_of(patch, "conform");
        for (const std::string_view word : sim::split(options, ' ')) {
            command.emplace_back(word);
        }
        const Outcome found = run_verbsim(command, {.folder = folder});
        EXPECT_EQ(found.status, 1) << found;
        EXPECT_THAT(found.out, testing::ContainsRegex("\n(#1 )?" + heading_of(patch, "finds") + "[:\n]"));
        EXPECT_THAT(found.out, testing::Not(testing::ContainsRegex("ib_post_recv core[^\n]*\n *ib_post_recv ")));
        const std::string place = heading_of(patch, "at");
        const std::size_t colon = place.find(": ");
        EXPECT_TRUE(names_line(found.out, folder / "acme" / place.substr(0, colon), place.substr(colon + 2))) << found;

        ASSERT_EQ(run_program({"patch", "-p0", "--fuzz=0", "--reverse"}, patching).status, 0);
    }
}

// One test, since building the driver and its model takes longer than any of its parts.
TEST(Tutorial, ItsDriverPassesAndEachPlantedBugIsFoundAtItsLine) {
    const TemporaryFolder folder;
    ASSERT_NO_FATAL_FAILURE(follow_tutorial(folder.path()));
    const Outcome compiled = run_verbsim({"compile", "acme"}, {.folder = folder.path()});
    EXPECT_EQ(compiled.status, 0) << compiled;
    const Outcome explored =
        run_verbsim({"explore", "uverbs-unplug", "--device", "acme", "--schedules", "100"}, {.folder = folder.path()});
    EXPECT_EQ(explored.status, 0) << explored;
    plant_each_bug(folder.path());
}

}  // namespace
}  // namespace verbsim::test
