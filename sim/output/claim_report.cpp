// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/output/claim_report.hpp"

#include "core/base/text.hpp"

namespace verbsim::sim {
namespace {

void write_list(Page& page, const std::vector<std::string>& sentences, bool numbered) {
    for (std::size_t index = 0; index < sentences.size(); ++index) {
        const std::string mark = numbered ? fmt::format("{}. ", index + 1) : "- ";
        page.paragraph(2, mark + sentences[index], Ink::plain, mark.size());
        if (numbered) {
            page.gap();
        }
    }
    page.gap();
}

void write_section(Page& page, std::string_view heading, Ink ink, const std::vector<std::string>& sentences,
                   bool numbered) {
    if (!sentences.empty()) {
        page.paragraph(0, heading, ink);
        page.gap();
        write_list(page, sentences, numbered);
    }
}

/// What running the module showed.
std::string model_sentence(const Verdict& verdict) {
    const reader::Explanation& report = *verdict.report;
    if (!verdict.reproduced.value_or(false)) {
        return "Not reproduced in the module that verbsim wrote for it, which does not prove the report wrong.";
    }
    if (report.assumptions.empty()) {
        return "Reproduced in a module that verbsim wrote for it, with no assumption beyond the report.";
    }
    return fmt::format(
        "Reproduced in a module that verbsim wrote for it, under {}. The module is built to go wrong in this way, so "
        "that is no evidence about your code.",
        report.assumptions.size() == 1 ? "that assumption" : "those assumptions");
}

}  // namespace

std::string_view kind_of(const reader::Explanation& report) {
    return report.is_dump ? "hung-task" : name_of(report.kind);
}

std::string_view outcome_of(const Verdict& verdict) {
    const bool reproduced = verdict.reproduced.value_or(false);
    if (verdict.is_in_linux) {
        return "reproduced-in-linux";
    }
    if (verdict.report->is_dump) {
        return reproduced ? "explained" : "partial";
    }
    if (!reproduced) {
        return "not-reproduced";
    }
    return verdict.report->assumptions.empty() ? "reproduced" : "reproduced-under-assumptions";
}

void write_claim(Page& page, const Verdict& verdict) {
    const reader::Explanation& report = *verdict.report;
    if (verdict.is_in_linux) {
        page.paragraph(
            0,
            "Reproduced in Linux: a generated workload brings the tree's own code to the report's frames, as the "
            "finding below shows. To try a fix, run this command again on the changed tree, or with --patch.",
            Ink::alarm);
        page.gap();
        page.paragraph(0, fmt::format("The report shows: {}. {}", kind_of(report), report.claim));
        page.gap();
        write_list(page, report.steps, false);
        return;
    }
    write_section(page, "This may be a false alarm:", Ink::caution, report.doubts, report.doubts.size() > 1);
    page.paragraph(0, fmt::format("The report shows: {}", kind_of(report)), Ink::strong);
    page.gap();
    page.paragraph(2, report.claim);
    page.gap();
    for (const std::string& line : report.drawing) {
        page.fitted_line(line.empty() ? 0 : 4, line);
    }
    page.gap();
    write_list(page, report.steps, false);
    write_section(page, "It leaves open, and verbsim assumes:", Ink::caution, report.assumptions, true);
    write_section(
        page,
        report.source.empty() ? "The explanation is partial. What is missing:" : "Beside the circle, this is missing:",
        Ink::caution, report.missing, true);
    if (!report.source.empty()) {
        page.paragraph(0, model_sentence(verdict), report.assumptions.empty() ? Ink::strong : Ink::caution);
        page.gap();
    }
}

void write_caveat(Page& page, const Verdict& verdict, const std::string& program) {
    const reader::Explanation& report = *verdict.report;
    if (report.assumptions.empty() || verdict.is_in_linux || !verdict.reproduced.value_or(false)) {
        return;
    }
    page.gap();
    page.paragraph(0,
                   fmt::format("That is the module. Whether your code does the same depends on the {} above{}",
                               counted(report.assumptions.size(), "assumption"),
                               report.assumptions.size() > 1 ? ". Start with this:" : ":"),
                   Ink::caution);
    page.gap();
    page.paragraph(2, report.assumptions.front());
    page.gap();
    if (const std::string& replay = verdict.findings.back().replay; !replay.empty()) {
        page.command(2, {"Replay: " + program, "replay " + shell_quoted(replay)}, Ink::strong);
    }
}

}  // namespace verbsim::sim
