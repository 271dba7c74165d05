// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "sim/module/symbols.hpp"
#include "sim/reader/explanation.hpp"
#include "sim/session/run.hpp"

namespace verbsim::sim {

/// A finding as the user gets it.
struct Reported {
    /// The run that shows it, which several may share.
    std::shared_ptr<const Recording> recording;
    std::size_t position = 0;
    /// Its schedule file; empty if none could be written.
    std::string replay = {};
    /// Positions in the verdict: of the finding that this one follows from, and of the hangs that confirm it.
    std::optional<std::size_t> follows = {};
    std::vector<std::size_t> confirmed_by = {};
    /// For `fuzz` and `check`: the operations that show it, and the files that have them as C.
    std::string workload = {};
    std::vector<std::string> reproducers = {};
    std::optional<double> found_after_seconds = {};
    /// For a hang that begins with the workload's own wait: where the code under test is stuck.
    std::optional<Frame> place = {};
    /// For `check`: the title of the patch at fault in a series, and the finding as a commit message would quote it.
    std::string patch = {};
    std::string commit_form = {};

    [[nodiscard]] const Finding& finding() const { return recording->findings[position]; }
};

/// A finding that gets one line.
struct BriefFinding {
    Kind kind{};
    std::vector<std::string> locks;
    std::string summary;
    Frame place;

    [[nodiscard]] std::string line() const;
};

enum class CaseStatus : std::uint8_t { passed, failed, skipped, known_failure, unexpected_pass };

/// A conformance case.
struct CaseResult {
    std::string name;
    /// A sentence.
    std::string rule;
    bool explored = false;
    /// It gets one schedule, and no faults.
    bool is_long = false;
    CaseStatus status = CaseStatus::passed;
    std::string skip_reason = {};
    /// Those of one schedule.
    std::vector<Reported> findings = {};
    std::uint64_t schedules = 0;
    double seconds = 0;
};

struct BenchResults;

/// All that a command has to say about schedules. The output formats read nothing else.
struct Verdict {
    /// In order of discovery.
    std::vector<Reported> findings;
    std::size_t suppressed = 0;
    std::uint64_t schedules = 0;
    double seconds = 0;
    /// It comes from a search, which could have confirmed a warning.
    bool searched = false;
    /// It comes from real programs, which no search can run.
    bool live = false;
    bool exhaustive = false;
    std::optional<std::uint32_t> covered_preemptions;
    /// What such a claim leaves out, as phrases.
    std::vector<std::string> bounds;
    /// An exhaustive search came to its end, but a bound of ours kept some schedules out.
    bool exhaustive_within_bounds = false;
    bool interrupted = false;
    /// The run whose kernel log is shown.
    std::shared_ptr<const Recording> logged;
    /// That log is a scenario's table, so it is shown without times.
    bool log_is_table = false;
    /// For `repro` and `replay`.
    std::optional<bool> reproduced;
    /// What `repro` made of a kernel's report, and where the module for it is, if there is one.
    std::optional<reader::Explanation> report;
    std::string report_module;
    /// The findings are in a module that verbsim wrote to have them, so they confirm nothing.
    bool is_of_model = false;
    /// They are the report's, found again in the tree's own code.
    bool is_in_linux = false;
    /// For `conform`, whose `findings` are those of the failed cases.
    std::string driver;
    std::vector<CaseResult> cases;
    /// For `bench`.
    std::shared_ptr<const BenchResults> bench;
    /// Sentences for the start and the end of the report.
    std::string introduction;
    std::vector<std::string> notes;
    /// For a scenario that is a question: paragraphs that follow its table.
    std::vector<std::string> answer;
    /// Each is a reason why there is no verdict, and makes the status 1.
    std::vector<std::string> incomplete;
    /// It makes the status 2.
    std::string error;
    /// With --faults: how many were injected.
    std::optional<std::uint64_t> faults = {};
    /// Bugs that Linux has without the user's changes. They set no status.
    std::vector<BriefFinding> existing = {};
    /// For `check`: those that only Linux without the patch has, and the changed lines that never ran, by file.
    bool is_comparison = false;
    std::vector<BriefFinding> fixed = {};
    std::vector<std::pair<std::string, int>> unreached = {};
    /// "built-in", or such as "Linux 6.12.122".
    std::string core = {};
    std::set<std::filesystem::path> saved_schedules = {};
};

}  // namespace verbsim::sim
