// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/output/comparison_report.hpp"

#include <filesystem>
#include <map>

#include "core/base/text.hpp"
#include "sim/output/leads.hpp"
#include "sim/output/places.hpp"
#include "sim/support/strings.hpp"

namespace verbsim::sim {
namespace {

/// As "3-5, 9".
std::string line_ranges(const std::vector<int>& lines) {
    std::vector<std::string> ranges;
    for (std::size_t first = 0, last = 0; first < lines.size(); first = ++last) {
        while (last + 1 < lines.size() && lines[last + 1] == lines[last] + 1) {
            ++last;
        }
        ranges.push_back(std::to_string(lines[first]) + (last != first ? fmt::format("-{}", lines[last]) : ""));
    }
    return join(ranges, ", ");
}

/// In the 72 columns of a commit message.
std::string wrapped_for_commit(std::string_view text) {
    constexpr std::size_t width = 72;
    std::string lines;
    std::string line = " ";
    for (const std::string_view word : split(text, ' ')) {
        if (line.size() > 1 && line.size() + 1 + word.size() > width) {
            lines += std::exchange(line, " ") + "\n";
        }
        line += " " + std::string(word);
    }
    return lines + line + "\n";
}

}  // namespace

std::vector<std::string> places_of(const std::vector<std::pair<std::string, int>>& all) {
    std::map<std::string, std::vector<int>> by_file;
    for (const auto& [file, line] : all) {
        by_file[file].push_back(line);
    }
    std::vector<std::string> places;
    places.reserve(by_file.size());
    for (const auto& [file, lines] : by_file) {
        places.push_back(fmt::format("{}:{}", file, line_ranges(lines)));
    }
    return places;
}

std::string BriefFinding::line() const {
    return fmt::format("{}{}{}", name_of(kind), locks.empty() ? "" : " (" + in_words(locks) + ")",
                       place.line == 0 ? "" : fmt::format(" in {}, {}:{}", place.function, place.file, place.line));
}

void write_comparison(Page& page, const Verdict& verdict) {
    for (const BriefFinding& mention : verdict.fixed) {
        page.paragraph(0, "Fixed: " + mention.line(), Ink::good, 4);
    }
    for (const std::string& place : places_of(verdict.unreached)) {
        page.paragraph(0, "Never ran: " + place, Ink::caution, 4);
    }
}

std::vector<CaseResult> comparison_cases(const Verdict& verdict) {
    std::vector<CaseResult> cases;
    cases.reserve(verdict.fixed.size() + verdict.existing.size());
    for (const BriefFinding& bug : verdict.fixed) {
        cases.push_back({.name = "fixed." + bug.line(), .rule = bug.summary});
    }
    for (const BriefFinding& bug : verdict.existing) {
        cases.push_back({.name = "existing." + bug.line(), .rule = bug.summary, .status = CaseStatus::known_failure});
    }
    for (const std::string& place : places_of(verdict.unreached)) {
        cases.push_back({.name = "unreached." + place,
                         .rule = "Each changed line runs.",
                         .status = CaseStatus::skipped,
                         .skip_reason = "these changed lines never ran"});
    }
    return cases;
}

std::string commit_form(const Reported& reported, Symbols& symbols) {
    constexpr std::size_t most_quoted_frames = 8;
    const Finding& finding = reported.finding();
    const Places places(symbols, reported.recording->history);
    std::string text = wrapped_for_commit(fmt::format("{}: {}", name_of(finding.kind), finding.summary));
    for (const Evidence& evidence : evidence_with_leads(finding, reported.recording->history)) {
        std::vector<Frame> frames = places.stack(evidence.origin);
        std::erase_if(frames, [](const Frame& frame) { return frame.owner != Owner::core; });
        frames.resize(std::min(frames.size(), evidence.with_stack ? most_quoted_frames : 1));
        text += frames.empty() ? "" : "\n" + wrapped_for_commit(places.text(evidence) + ":");
        for (const Frame& frame : frames) {
            text += fmt::format("    {} {}:{}\n", frame.function, std::filesystem::path(frame.file).filename().string(),
                                frame.line);
        }
    }
    return text;
}

}  // namespace verbsim::sim
