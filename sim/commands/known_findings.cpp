// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/commands/known_findings.hpp"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>

#include "sim/module/recipe.hpp"
#include "sim/support/installation.hpp"
#include "sim/support/strings.hpp"

namespace verbsim::sim {
namespace {

/// Whether the function that the pattern names has changed. Of plain diffs, it goes by the line that `diff -p` puts in
/// a hunk's heading and by the definitions in the hunk itself.
bool is_patched(const std::string& pattern, const Setup& setup) {
    if (!setup.changed_files.empty()) {
        return std::any_of(setup.changed_functions.begin(), setup.changed_functions.end(),
                           [&](const std::string& name) { return fnmatch(pattern.c_str(), name.c_str(), 0) == 0; });
    }
    const std::string definition = fmt::format("*[ *]{}(*", pattern);
    for (const Diff& diff : setup.diffs) {
        for (const std::string_view line : split(diff.text, '\n')) {
            const bool is_statement = line.size() > 1 && line[1] == '\t';
            if (!line.empty() && !is_statement &&
                fnmatch(definition.c_str(), (" " + std::string(line.substr(1))).c_str(), 0) == 0) {
                return true;
            }
        }
    }
    return false;
}

}  // namespace

KnownFindings::KnownFindings(const Request& request) : command_(request.command) {
    for (const std::string& file : request.suppression_files) {
        suppressions_.add_file(file);
    }
}

void KnownFindings::use_for(Session& session) {
    session_ = &session;
    bugs_.clear();
    const std::span<const Target> targets = session.targets();
    const bool has_driver = std::ranges::any_of(targets, [](const Target& target) { return !target.driver.empty(); });
    const bool tests_linux = command_ == Command::fuzz || command_ == Command::repro ||
                             (command_ == Command::conform && !has_driver) ||
                             std::ranges::any_of(targets, [](const Target& target) { return target.is_scenario; });
    if (tests_linux || (session.core().tree() == nullptr && command_ != Command::exec)) {
        return;
    }
    const std::filesystem::path list = data_root() / "core/linux/known-bugs";
    const std::string text = read_source(list);
    bugs_.emplace_back();
    for (const std::string_view line : split(text, '\n')) {
        LinuxBug& bug = bugs_.back();
        if (line.empty()) {
            bugs_.emplace_back();
        } else if (line.starts_with("# ")) {
            bug.description.append(line.substr(bug.description.empty() ? 2 : 1));
        } else {
            if (!line.starts_with("unless patched:")) {
                bug.rules.add_text(line, list);
            }
            for (const std::string_view word : split(line.substr(line.find(':') + 1), ' ')) {
                bug.is_patched |= word.size() > 1 && is_patched(std::string(word), session.setup());
            }
        }
    }
}

const KnownFindings::LinuxBug* KnownFindings::bug_behind(const Finding& finding) const {
    const auto found = std::find_if(bugs_.begin(), bugs_.end(), [&](const LinuxBug& bug) {
        return !bug.is_patched && bug.rules.match(finding, session_->symbols());
    });
    return found != bugs_.end() ? &*found : nullptr;
}

bool KnownFindings::match(const Finding& finding) const {
    return is_suppressed(finding) || bug_behind(finding) != nullptr;
}

bool KnownFindings::is_suppressed(const Finding& finding) const {
    return suppressions_.match(finding, session_->symbols());
}

bool KnownFindings::note_if_existing(const Finding& finding, std::vector<BriefFinding>& existing) const {
    const LinuxBug* bug = bug_behind(finding);
    if (bug != nullptr && std::none_of(existing.begin(), existing.end(),
                                       [&](const BriefFinding& each) { return each.summary == bug->description; })) {
        const std::vector<Frame>& frames = session_->symbols().frames(finding.origin.call.site);
        const auto shown =
            std::find_if(frames.begin(), frames.end() - 1, [](const Frame& each) { return each.is_shown(); });
        existing.push_back({finding.kind, finding.locks, bug->description, *shown});
    }
    return bug != nullptr;
}

void KnownFindings::account_for(const std::vector<Hit>& hits, Verdict& verdict) const {
    for (const Hit& hit : hits) {
        if (!hit.suppressed) {
            continue;
        }
        // The search kept only its key, as the complement that marks a suppressed one.
        bool is_linux_own = false;
        if (!bugs_.empty()) {
            for (const Finding& finding : session_->rerun(hit.schedule).findings) {
                is_linux_own |= ~key_of(finding) == hit.key && note_if_existing(finding, verdict.existing);
            }
        }
        verdict.suppressed += is_linux_own ? 0 : 1;
    }
}

void note_if_cut_short(Verdict& verdict, const Gaps& gaps) {
    if (!verdict.existing.empty() && verdict.findings.empty() && !gaps.knows_devices) {
        verdict.exhaustive = verdict.exhaustive_within_bounds = false;
        verdict.covered_preemptions.reset();
        verdict.incomplete.emplace_back(
            "A known bug of Linux's ended every run early. Repair it with --patch, or try more schedules.");
    }
}

}  // namespace verbsim::sim
