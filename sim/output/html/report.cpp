// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/output/html/report.hpp"

#include "core/base/text.hpp"
#include "sim/output/html/figures.hpp"
#include "sim/output/leads.hpp"
#include "sim/output/moments.hpp"
#include "sim/support/escape.hpp"
#include "sim/support/files.hpp"
#include "sim/support/installation.hpp"
#include "sim/support/strings.hpp"

namespace verbsim::sim::html {
namespace {

constexpr std::size_t most_drawn_findings = 20;
constexpr std::size_t most_stack_frames = 32;

std::string heading_of(const Finding& finding) {
    const auto& locks = is_hang(finding.kind) ? finding.awaited_locks : finding.locks;
    return html_text(std::string(name_of(finding.kind)) + (locks.empty() ? "" : ": " + join(locks, ", ")));
}

std::string part(const char* title, const std::string& markup) {
    return markup.empty() ? "" : fmt::format("<h3>{}</h3>\n{}\n", title, markup);
}

std::string moments_table(const Subject& subject) {
    std::string rows;
    for (std::size_t index = 0; index < subject.moments.size(); ++index) {
        const Moment& moment = subject.moments[index];
        const std::vector<Frame> frames = subject.places.stack(moment.origin);
        rows += fmt::format(
            R"(<tr><td><b class="pin">{}</b></td><td>{}</td><td>{}</td><td>{}</td><td class="bad">{}</td></tr>)",
            index + 1, html_text(subject.places.task(moment.origin)), html_text(action_of(moment, subject.places)),
            frames.empty() ? "" : subject.sources.link(frames.front()), html_text(remark_of(moment)));
    }
    return rows.empty() ? "" : "<table>" + rows + "</table>";
}

std::string evidence_list(const Subject& subject, const History& history) {
    std::string list;
    for (const Evidence& evidence : evidence_with_leads(subject.finding, history)) {
        std::vector<Frame> frames = subject.places.stack(evidence.origin);
        frames.resize(std::min(frames.size(), evidence.with_stack ? most_stack_frames : 1));
        list += "<dt>" + html_text(subject.places.text(evidence)) + "</dt>";
        for (const Frame& frame : frames) {
            list += "<dd>" + subject.sources.link(frame) + "</dd>";
        }
    }
    return list.empty() ? "" : "<dl>" + list + "</dl>";
}

std::string section(const Reported& entry, std::size_t number, Symbols& symbols, Sources& sources) {
    const Finding& finding = entry.finding();
    const Recording& recording = *entry.recording;
    const std::uint64_t last_step = last_step_of(finding, recording);
    const Subject subject{finding,   moments_of(finding, recording),     timeline_of(recording.history, last_step),
                          last_step, Places(symbols, recording.history), sources};
    std::string markup = fmt::format("<section id=\"finding{0}\"><h2>#{0} {1}</h2>\n<p>{2}</p>\n", number,
                                     heading_of(finding), html_text(finding.summary));
    markup += part("Tasks", swim_lanes(subject) + moments_table(subject));
    markup +=
        part(predicts_hang(finding.kind) ? "Who would wait for whom" : "Who waits for whom", wait_for_cycle(subject));
    markup += part("Lock order", lock_order(subject));
    markup += part("Evidence", evidence_list(subject, recording.history));
    markup += part("Advice", finding.advice.empty() ? "" : "<p>" + html_text(finding.advice) + "</p>");
    return markup + "</section>\n";
}

}  // namespace

std::string report(const Verdict& verdict, Symbols& symbols, const std::string& text_report) {
    // What did go wrong comes before what could.
    std::vector<std::size_t> order;
    for (const bool predictions : {false, true}) {
        for (std::size_t index = 0; index < verdict.findings.size(); ++index) {
            if (predicts_hang(verdict.findings[index].finding().kind) == predictions &&
                order.size() < most_drawn_findings) {
                order.push_back(index);
            }
        }
    }
    Sources sources;
    std::string contents;
    std::string sections;
    for (const std::size_t index : order) {
        contents += fmt::format(R"(<li><a href="#finding{0}">#{0} {1}</a></li>)", index + 1,
                                heading_of(verdict.findings[index].finding()));
        sections += section(verdict.findings[index], index + 1, symbols, sources);
    }
    constexpr std::size_t most_style_bytes = 1 << 16;
    return fmt::format(
        "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
        "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
        "<meta name=\"viewport\" content=\"width=device-width\"><title>verbsim: "
        "{0}</title>\n<style>{1}</style></head>\n"
        "<body><h1>{0}</h1>\n<p class=\"legend\">verbsim {2}; {3} in {4}. Bars, numbers, arrows and places show their "
        "source when clicked.</p><p>{5}</p><ul>{6}</ul>\n{7}"
        "<details{8}><summary>The report as text</summary><pre>{9}</pre></details>\n{10}</body></html>\n",
        order.empty() ? "No findings" : heading_of(verdict.findings[order.front()].finding()),
        read_file(data_root() / "sim/output/html/style.css", most_style_bytes), version(),
        counted(verdict.findings.size(), "finding"), counted(verdict.schedules, "schedule"),
        html_text(verdict.introduction), order.size() > 1 ? contents : "", sections, order.empty() ? " open" : "",
        html_text(text_report), sources.panels());
}

const OutputKind page_file{"a page that verbsim wrote", [](std::string_view head) {
                               return head.starts_with("<!DOCTYPE html>\n") &&
                                      head.find("<title>verbsim: ") != std::string_view::npos &&
                                      head.find("<p class=\"legend\">verbsim ") != std::string_view::npos;
                           }};

}  // namespace verbsim::sim::html
