// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/output/text_report.hpp"

#include <algorithm>

#include "core/base/text.hpp"
#include "sim/output/claim_report.hpp"
#include "sim/output/comparison_report.hpp"
#include "sim/output/leads.hpp"
#include "sim/output/moments.hpp"
#include "sim/output/places.hpp"
#include "sim/support/strings.hpp"

namespace verbsim::sim {
namespace {

constexpr std::size_t margin = 2;
constexpr std::size_t most_frames = 32;

std::string location(const Frame& frame) {
    return frame.line == 0 ? frame.file : fmt::format("{}:{}", frame.file, frame.line);
}

void write_log(Page& page, const Recording& recording, bool is_table) {
    for (const LogLine& line : recording.log) {
        page.line(0, is_table ? "  " + line.text : with_timestamp(line.time_ns, line.text));
    }
    if (recording.dropped_log_lines != 0) {
        page.line(0, fmt::format("({} left out)", counted(recording.dropped_log_lines, "more line")), Ink::faint);
    }
    page.gap();
}

/// One finding's section.
class Section {
public:
    Section(Page& page, const Verdict& verdict, std::size_t position, Symbols& symbols)
        : page_(page),
          verdict_(verdict),
          position_(position),
          symbols_(symbols),
          reported_(verdict.findings[position]),
          finding_(reported_.finding()),
          places_(symbols, reported_.recording->history) {}

    void write(const std::string& program) {
        const std::string number = verdict_.findings.size() > 1 ? fmt::format("#{} ", position_ + 1) : "";
        page_.paragraph(0, number + title(finding_), is_lock_warning(finding_.kind) ? Ink::caution : Ink::alarm, 4);
        page_.gap();
        page_.paragraph(margin, finding_.summary);
        if (!reported_.patch.empty()) {
            page_.paragraph(margin, "It comes with the patch " + reported_.patch + ".", Ink::strong);
        }
        page_.gap();
        write_columns(moments_of(finding_, *reported_.recording));
        for (const Evidence& evidence : evidence_with_leads(finding_, reported_.recording->history)) {
            write_evidence(evidence);
        }
        page_.gap();
        write_followers();
        page_.paragraph(margin, finding_.advice);
        write_confirmation();
        page_.gap();
        write_block("The workload:", reported_.workload);
        write_block("For a commit message:", reported_.commit_form);
        write_block("As C, for a real kernel too:", join(reported_.reproducers, "\n"));
        if (!reported_.replay.empty()) {
            page_.command(margin, {"Replay: " + program, "replay " + shell_quoted(reported_.replay)}, Ink::strong);
            page_.gap();
        }
    }

private:
    static std::string title(const Finding& finding) {
        const auto& locks = is_hang(finding.kind) ? finding.awaited_locks : finding.locks;
        return std::string(name_of(finding.kind)) + (locks.empty() ? "" : ": " + in_words(locks));
    }

    void write_block(std::string_view heading, std::string_view lines) {
        if (lines.empty()) {
            return;
        }
        page_.line(margin, heading);
        for (const std::string_view line : split(lines, '\n')) {
            line.empty() ? page_.gap() : page_.line(2 * margin, line);
        }
        page_.gap();
    }

    /// One that would pass the page's edge goes on in the next line.
    void write_cell(std::size_t indent, std::string_view text, Ink ink = Ink::plain) {
        const std::size_t call = text.find("() ");
        const std::size_t bracket = call != std::string_view::npos ? call + 2 : text.find_first_of("( ");
        if (indent + text.size() > page_columns && bracket != std::string_view::npos) {
            page_.fitted_line(indent, text.substr(0, bracket + (text[bracket] == '(' ? 1 : 0)), ink);
            text.remove_prefix(bracket + 1);
            indent += margin;
        }
        page_.fitted_line(indent, text, ink);
    }

    /// A row has one cell, so a long one may run on under the columns to its right.
    void write_columns(const std::vector<Moment>& moments) {
        std::vector<std::string> tasks;
        for (const Moment& moment : moments) {
            tasks.resize(std::max<std::size_t>(tasks.size(), moment.cpu + 1));
            tasks[moment.cpu] = tasks[moment.cpu].empty() ? places_.task(moment.origin) : tasks[moment.cpu];
        }
        if (tasks.empty()) {
            return;
        }
        const std::size_t width = std::max<std::size_t>(tasks.size() <= 2 ? 26 : 36 / (tasks.size() - 1), 6);
        std::string cpus;
        std::string names;
        for (std::size_t cpu = 0; cpu < tasks.size(); ++cpu) {
            cpus.resize(cpu * width, ' ');
            names.resize(cpu * width, ' ');
            cpus += fmt::format("CPU{}", cpu);
            names += tasks[cpu].substr(0, cpu + 1 == tasks.size() ? page_columns - 2 * margin -
                                                                        std::min(cpu * width, page_columns - 2 * margin)
                                                                  : width - 1);
        }
        page_.line(2 * margin, cpus, Ink::strong);
        // A warning's columns are code paths that could run at once, not tasks that did.
        if (!predicts_hang(finding_.kind)) {
            page_.line(2 * margin, names, Ink::faint);
        }
        for (std::size_t index = 0; index < moments.size(); ++index) {
            const Moment& moment = moments[index];
            const std::size_t indent = 2 * margin + moment.cpu * width;
            write_cell(indent, fmt::format("{} [{}]", action_of(moment, places_), index + 1));
            if (const auto frames = places_.stack(moment.origin); !frames.empty()) {
                write_cell(indent + margin, fmt::format("in {}:{}", frames.front().function, frames.front().line),
                           Ink::faint);
            }
            if (const std::string remark = remark_of(moment); !remark.empty()) {
                write_cell(indent + margin, remark, Ink::alarm);
            }
        }
        page_.gap();
    }

    void write_evidence(const Evidence& evidence) {
        const std::vector<Frame> frames = places_.stack(evidence.origin);
        std::string text = places_.text(evidence);
        const std::string task = places_.task(evidence.origin);
        if (evidence.origin.task != finding_.origin.task && !task.empty() && !is_lock_warning(finding_.kind) &&
            !is_hang(finding_.kind)) {
            text += ", in " + task;
        }
        page_.paragraph(margin, text + (frames.empty() ? "." : ":"), Ink::plain, margin);
        const std::size_t limit = std::min(frames.size(), evidence.with_stack ? most_frames : 1);
        for (std::size_t index = 0; index < limit;) {
            const Frame& frame = frames[index];
            std::size_t repeats = 1;
            while (index + repeats < frames.size() && frames[index + repeats].function == frame.function &&
                   frames[index + repeats].line == frame.line) {
                ++repeats;
            }
            page_.paragraph(
                3 * margin,
                fmt::format("{} {}{}", frame.function, location(frame), repeats > 1 ? " (recursively)" : ""),
                index == 0 ? Ink::plain : Ink::faint, 2 * margin);
            index += repeats;
        }
    }

    void write_followers() {
        bool first = true;
        for (std::size_t index = 0; index < verdict_.findings.size(); ++index) {
            const Reported& other = verdict_.findings[index];
            if (other.follows != position_) {
                continue;
            }
            if (std::exchange(first, false)) {
                page_.line(margin, "From the same cause:");
            }
            const auto frames = Places(symbols_, other.recording->history).stack(other.finding().origin);
            page_.paragraph(2 * margin,
                            fmt::format("#{} {}. {}", index + 1, title(other.finding()), other.finding().summary),
                            Ink::plain, margin);
            if (!frames.empty()) {
                page_.paragraph(3 * margin, fmt::format("{} {}", frames.front().function, location(frames.front())),
                                Ink::faint, 2 * margin);
            }
        }
        page_.gap();
    }

    void write_confirmation() {
        if (!predicts_hang(finding_.kind) || verdict_.live || !reported_.workload.empty()) {
            return;
        }
        std::vector<std::string> hangs;
        for (const std::size_t hang : reported_.confirmed_by) {
            hangs.push_back(fmt::format("#{}", hang + 1));
        }
        if (!hangs.empty() && verdict_.is_of_model) {
            page_.paragraph(margin,
                            fmt::format("The module was written to hang in this way, and does: {}.", in_words(hangs)));
        } else if (verdict_.is_of_model) {
            page_.paragraph(margin, "The module did not hang there.");
        } else if (!hangs.empty()) {
            page_.paragraph(margin, fmt::format("This warning is confirmed by a real hang: {}.", in_words(hangs)),
                            Ink::strong);
        } else if (verdict_.searched) {
            page_.paragraph(
                margin, fmt::format("This warning was not confirmed in {}.", counted(verdict_.schedules, "schedule")),
                Ink::strong);
        } else {
            page_.paragraph(margin, "This schedule did not hang there; `explore` looks for one that does.");
        }
    }

    Page& page_;
    const Verdict& verdict_;
    std::size_t position_;
    Symbols& symbols_;
    const Reported& reported_;
    const Finding& finding_;
    Places places_;
};

std::string tally(const Verdict& verdict) {
    std::string text = fmt::format(
        "{} in {} ({:.2f} s)", verdict.findings.empty() ? "No findings" : counted(verdict.findings.size(), "finding"),
        counted(verdict.schedules, "schedule"), verdict.seconds);
    text += verdict.suppressed != 0 ? fmt::format("; {} suppressed.", verdict.suppressed) : ".";
    if (verdict.interrupted) {
        text += " The search was interrupted.";
    }
    if (verdict.covered_preemptions) {
        text += fmt::format(" That covers every schedule with at most {}.",
                            counted(*verdict.covered_preemptions, "preemption"));
    } else if (verdict.exhaustive) {
        text += " That covers every schedule.";
    } else if (verdict.exhaustive_within_bounds) {
        text += " Some schedules lie beyond the search's bounds.";
    }
    if (!verdict.bounds.empty()) {
        text += fmt::format(" The bounds: {}.", join(verdict.bounds, "; "));
    }
    return text;
}

}  // namespace

void write_report(Page& page, const Verdict& verdict, Symbols& symbols, const std::string& program) {
    page.paragraph(0, verdict.introduction);
    page.gap();
    if (verdict.report) {
        write_claim(page, verdict);
    }
    if (verdict.logged) {
        write_log(page, *verdict.logged, verdict.log_is_table);
    }
    for (const std::string& paragraph : verdict.answer) {
        page.paragraph(0, paragraph);
        page.gap();
    }
    // The tally comes first, so that a report ends with the command that replays it.
    page.paragraph(0, tally(verdict), verdict.findings.empty() && verdict.incomplete.empty() ? Ink::good : Ink::strong);
    write_incomplete(page, verdict);
    write_comparison(page, verdict);
    for (const std::string& note : verdict.notes) {
        page.paragraph(0, note);
    }
    write_findings(page, verdict, symbols, program);
}

void write_incomplete(Page& page, const Verdict& verdict) {
    if (verdict.is_comparison && !verdict.existing.empty()) {
        page.paragraph(0,
                       fmt::format("Linux's own: {}, with or without the patch. --json has the list.",
                                   counted(verdict.existing.size(), "finding")),
                       Ink::faint, 4);
    }
    for (const BriefFinding& bug : verdict.is_comparison ? std::span<const BriefFinding>{} : verdict.existing) {
        page.paragraph(0, "Linux's own: " + bug.line() + ". " + bug.summary, Ink::faint, 4);
    }
    for (const std::string& reason : verdict.incomplete) {
        page.paragraph(0, "Incomplete: " + reason, Ink::alarm);
    }
}

std::string with_timestamp(std::uint64_t time_ns, std::string_view line) {
    constexpr std::uint64_t second_ns = 1'000'000'000;
    return fmt::format("[{:5}.{:06}] {}", time_ns / second_ns, time_ns % second_ns / 1000, line);
}

void write_findings(Page& page, const Verdict& verdict, Symbols& symbols, const std::string& program) {
    for (std::size_t position = 0; position < verdict.findings.size(); ++position) {
        if (!verdict.findings[position].follows) {
            page.gap();
            Section(page, verdict, position, symbols).write(program);
        }
    }
    if (verdict.report) {
        write_caveat(page, verdict, program);
    }
}

}  // namespace verbsim::sim
