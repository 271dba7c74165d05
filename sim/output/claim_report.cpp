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

}  // namespace

std::string_view outcome_of(const Verdict& verdict) {
    if (!verdict.reproduced.value_or(false)) {
        return "not-reproduced";
    }
    return verdict.report->assumptions.empty() ? "reproduced" : "reproduced-under-assumptions";
}

void write_claim(Page& page, const Verdict& verdict) {
    const ReadReport& report = *verdict.report;
    page.paragraph(0, fmt::format("The report claims: {}", name_of(report.kind)), Ink::strong);
    page.gap();
    page.paragraph(2, report.claim);
    page.gap();
    write_list(page, report.steps, false);
    const std::string count = counted(report.assumptions.size(), "assumption");
    if (!verdict.reproduced.value_or(false)) {
        page.paragraph(
            0, fmt::format("Not reproduced, which does not prove the report wrong. The module makes {}.", count),
            Ink::caution);
    } else if (report.assumptions.empty()) {
        page.paragraph(0, "Reproduced, with no assumption beyond the report.", Ink::strong);
    } else {
        page.paragraph(0, fmt::format("Reproduced, under {} that the report does not prove:", count), Ink::caution);
    }
    page.gap();
    write_list(page, report.assumptions, true);
}

void write_caveat(Page& page, const Verdict& verdict, const std::string& program) {
    const ReadReport& report = *verdict.report;
    if (report.assumptions.empty() || !verdict.reproduced.value_or(false)) {
        return;
    }
    page.gap();
    page.paragraph(0,
                   fmt::format("That is the module. Whether the real code does the same depends on the {} above{}",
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
