// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/output/conform_report.hpp"

#include <algorithm>
#include <map>

#include "core/base/text.hpp"
#include "sim/output/comparison_report.hpp"
#include "sim/output/text_report.hpp"
#include "sim/support/strings.hpp"

namespace verbsim::sim {
namespace {

std::size_t count(const Verdict& verdict, CaseStatus status) {
    return static_cast<std::size_t>(std::count_if(verdict.cases.begin(), verdict.cases.end(),
                                                  [status](const CaseResult& each) { return each.status == status; }));
}

std::string case_tally(const Verdict& verdict) {
    std::string text = fmt::format("{} passed, {} failed, {} skipped",
                                   count(verdict, CaseStatus::passed) + count(verdict, CaseStatus::unexpected_pass),
                                   count(verdict, CaseStatus::failed), count(verdict, CaseStatus::skipped));
    if (const std::size_t known = count(verdict, CaseStatus::known_failure); known != 0) {
        text += ", " + counted(known, "known failure");
    }
    return fmt::format("{} ({}, {:.1f} s).{}", text, counted(verdict.schedules, "schedule"), verdict.seconds,
                       verdict.interrupted ? " The run was interrupted." : "");
}

void write_failure(Page& page, const CaseResult& result, Symbols& symbols, const std::string& program) {
    page.paragraph(0, "Rule: " + result.rule, Ink::strong);
    Verdict verdict;
    verdict.findings = result.findings;
    verdict.schedules = result.schedules;
    verdict.searched = true;
    write_findings(page, verdict, symbols, program);
}

std::string failure_text(const CaseResult& result, Symbols& symbols, const std::string& program) {
    Page page(false);
    write_failure(page, result, symbols, program);
    return page.text().substr(0, page.text().find_last_not_of('\n') + 1);
}

/// The same for two cases that have the same findings.
std::string signature_of(const CaseResult& result) {
    std::string signature;
    for (const Reported& entry : result.findings) {
        signature += fmt::format("{} {}\n", key_of(entry.finding()), entry.finding().summary);
    }
    return signature;
}

/// Empty for a case that counts.
std::string excuse(const CaseResult& result) {
    return result.status == CaseStatus::known_failure ? "known failure: " + result.rule : result.skip_reason;
}

void write_case_line(Page& page, const CaseResult& result) {
    const auto line = [&](std::string_view word, const std::string& remark, Ink ink) {
        page.paragraph(0, fmt::format("{:<6}{}{}", word, result.name, remark), ink, 8);
    };
    switch (result.status) {
        case CaseStatus::passed:
            return line("ok", result.explored ? fmt::format(" ({})", counted(result.schedules, "schedule")) : "",
                        Ink::plain);
        case CaseStatus::failed:
            return line("FAIL", "", Ink::alarm);
        case CaseStatus::skipped:
            return line("skip", ": " + result.skip_reason, Ink::faint);
        case CaseStatus::known_failure:
            return line("known", ": " + result.rule, Ink::caution);
        case CaseStatus::unexpected_pass:
            return line("ok", ", unexpectedly", Ink::caution);
    }
}

/// The length of the UTF-8 character that `text` starts with, if XML allows it; otherwise 0.
std::size_t character_bytes(std::string_view text) {
    const auto lead = static_cast<unsigned char>(text.front());
    if (lead < 0x80) {
        return lead >= ' ' || lead == '\n' || lead == '\t' ? 1 : 0;
    }
    const std::size_t length = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
    if (lead < 0xc2 || lead > 0xf4 || text.size() < length) {
        return 0;
    }
    std::uint32_t code = lead & (0x7fU >> length);
    for (const char next : text.substr(1, length - 1)) {
        if ((static_cast<unsigned char>(next) & 0xc0U) != 0x80) {
            return 0;
        }
        code = code << 6U | (static_cast<unsigned char>(next) & 0x3fU);
    }
    const bool overlong = code < (length == 4 ? 0x10000U : length == 3 ? 0x800U : 0x80U);
    const bool reserved = (code >= 0xd800 && code <= 0xdfff) || code == 0xfffe || code == 0xffff || code > 0x10ffff;
    return overlong || reserved ? 0 : length;
}

std::string xml_text(std::string_view text) {
    const std::map<char, std::string_view> entities{{'<', "&lt;"}, {'>', "&gt;"}, {'&', "&amp;"}, {'"', "&quot;"}};
    std::string escaped;
    while (!text.empty()) {
        const std::size_t length = character_bytes(text);
        if (const auto entity = entities.find(text.front()); entity != entities.end()) {
            escaped += entity->second;
        } else if (length == 0) {
            escaped += fmt::format("\\x{:02x}", static_cast<unsigned char>(text.front()));
        } else {
            escaped += text.substr(0, length);
        }
        text.remove_prefix(std::max<std::size_t>(length, 1));
    }
    return escaped;
}

}  // namespace

void write_conform_report(Page& page, const Verdict& verdict, Symbols& symbols, const std::string& program) {
    page.paragraph(0, "Conformance of " + verdict.driver, Ink::strong);
    page.gap();
    for (const CaseResult& result : verdict.cases) {
        write_case_line(page, result);
    }
    // One fault in a driver can fail many cases in the same way.
    std::map<std::string, std::string> first_with;
    for (const CaseResult& result : verdict.cases) {
        if (result.status != CaseStatus::failed) {
            continue;
        }
        page.gap();
        page.line(0, "FAIL " + result.name, Ink::alarm);
        const Reported& first = result.findings.front();
        const auto [earlier, is_new] = first_with.try_emplace(signature_of(result), result.name);
        if (is_new) {
            write_failure(page, result, symbols, program);
            continue;
        }
        page.paragraph(0, "Rule: " + result.rule, Ink::strong);
        page.paragraph(2, fmt::format("As in {}: {}", earlier->second, first.finding().summary));
        page.command(2, {"Replay: " + program, "replay " + shell_quoted(first.replay)}, Ink::strong);
    }
    page.gap();
    for (const std::string& note : verdict.notes) {
        page.paragraph(0, note, Ink::caution);
    }
    write_incomplete(page, verdict);
    page.line(0, case_tally(verdict), verdict.findings.empty() && verdict.incomplete.empty() ? Ink::good : Ink::alarm);
}

Verdict with_findings_as_cases(Verdict verdict) {
    for (const Reported& entry : verdict.findings) {
        verdict.cases.push_back({.name = fmt::format("{}.{}", name_of(entry.finding().kind), verdict.cases.size() + 1),
                                 .rule = entry.finding().summary,
                                 .status = CaseStatus::failed,
                                 .findings = {entry}});
    }
    if (verdict.cases.empty() && verdict.incomplete.empty()) {
        if (verdict.interrupted) {
            verdict.incomplete.emplace_back("The search was interrupted.");
        } else {
            verdict.cases.push_back({.name = "search", .schedules = verdict.schedules, .seconds = verdict.seconds});
        }
    }
    std::ranges::move(comparison_cases(verdict), std::back_inserter(verdict.cases));
    return verdict;
}

std::string ktap_report(const Verdict& verdict, Symbols& symbols, const std::string& program) {
    Page page(false);
    page.line(0, "KTAP version 1");
    page.line(0, fmt::format("1..{}", verdict.cases.size() + verdict.incomplete.size()));
    std::size_t number = 0;
    for (const CaseResult& result : verdict.cases) {
        const bool failed = result.status == CaseStatus::failed;
        if (failed) {
            const std::string text = failure_text(result, symbols, program);
            for (const std::string_view line : split(text, '\n')) {
                page.line(0, line.empty() ? "#" : fmt::format("# {}", line));
            }
        }
        const std::string reason = excuse(result);
        page.line(0, fmt::format("{} {} {}{}", failed ? "not ok" : "ok", ++number, result.name,
                                 reason.empty() ? "" : " # SKIP " + reason));
    }
    for (const std::string& reason : verdict.incomplete) {
        page.line(0, fmt::format("not ok {} incomplete # ERROR {}", ++number, reason));
    }
    for (const std::string& note : verdict.notes) {
        page.line(0, "# " + note);
    }
    page.line(0, "# " + case_tally(verdict));
    return page.text();
}

std::string junit_report(const Verdict& verdict, Symbols& symbols, const std::string& program) {
    const std::string suite = !verdict.driver.empty() ? "conform" : verdict.is_comparison ? "check" : "fuzz";
    std::string text = fmt::format(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
        "  <testsuite name=\"{}\" tests=\"{}\" failures=\"{}\" errors=\"{}\" skipped=\"{}\" time=\"{:.3f}\">\n",
        xml_text(verdict.driver.empty() ? suite : suite + " " + verdict.driver),
        verdict.cases.size() + verdict.incomplete.size(), count(verdict, CaseStatus::failed), verdict.incomplete.size(),
        count(verdict, CaseStatus::skipped) + count(verdict, CaseStatus::known_failure), verdict.seconds);
    for (const CaseResult& result : verdict.cases) {
        std::string body;
        if (result.status == CaseStatus::failed) {
            body = fmt::format(R"(<failure type="{}" message="{}">{}</failure>)",
                               name_of(result.findings.front().finding().kind), xml_text(result.rule),
                               xml_text(failure_text(result, symbols, program)));
        } else if (const std::string reason = excuse(result); !reason.empty()) {
            body = fmt::format(R"(<skipped message="{}"/>)", xml_text(reason));
        } else if (result.status == CaseStatus::unexpected_pass) {
            body = "<system-out>It passed, though the profile lists it as a known failure.</system-out>";
        }
        text += fmt::format("    <testcase classname=\"{}.{}\" name=\"{}\" time=\"{:.3f}\"{}\n", suite,
                            xml_text(result.name.substr(0, result.name.find('.'))), xml_text(result.name),
                            result.seconds, body.empty() ? "/>" : ">\n      " + body + "\n    </testcase>");
    }
    for (const std::string& reason : verdict.incomplete) {
        text += fmt::format(
            "    <testcase classname=\"{}\" name=\"incomplete\">\n      <error message=\"{}\"/>\n    "
            "</testcase>\n",
            suite, xml_text(reason));
    }
    if (!verdict.notes.empty()) {
        text += fmt::format("    <system-out>{}</system-out>\n", xml_text(join(verdict.notes, "\n")));
    }
    return text + "  </testsuite>\n</testsuites>\n";
}

}  // namespace verbsim::sim
