// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/reader/reader.hpp"

#include <variant>

#include "core/base/text.hpp"
#include "sim/reader/assumptions.hpp"
#include "sim/reader/characters.hpp"
#include "sim/reader/decode.hpp"
#include "sim/reader/diagram.hpp"
#include "sim/reader/doubts.hpp"
#include "sim/reader/emit.hpp"
#include "sim/reader/flush_warning.hpp"
#include "sim/reader/hang_wording.hpp"
#include "sim/reader/lost_wake_up.hpp"
#include "sim/reader/parse.hpp"
#include "sim/reader/source/claim_source.hpp"
#include "sim/reader/wording.hpp"

namespace verbsim::sim::reader {
namespace {

/// Nobody cuts a longer log at a terminal's width, and trying it would double the time.
constexpr std::size_t longest_folded_bytes = std::size_t{8} << 20;

/// The reports in one reading of the text.
struct Harvest {
    Log log;
    Survey survey;
    std::size_t count = 0;
    /// The first ones, by offset.
    std::map<std::size_t, std::variant<Claim, Explanation>> claims;
    /// A picture alone is used only if there is no report.
    std::optional<Claim> picture;
    std::string complaint;

    void add(std::size_t offset, std::variant<Claim, Explanation> report, std::size_t wanted) {
        ++count;
        claims.emplace(offset, std::move(report));
        if (claims.size() > wanted) {
            claims.erase(std::prev(claims.end()));
        }
    }
};

Harvest harvest_from(std::string_view decoded, std::size_t wanted) {
    Harvest harvest{normalise(decoded)};
    harvest.survey = parse(harvest.log, [&](Splat&& splat, std::size_t offset) {
        Reading reading = claim_of(splat);
        if (!reading.claim) {
            if (harvest.complaint.empty() || !splat.subject.name.empty()) {
                harvest.complaint = std::move(reading.complaint);
            }
        } else if (reading.claim->source == Source::kernel_picture && !splat.titled) {
            if (!harvest.picture) {
                harvest.picture = std::move(reading.claim);
            }
        } else {
            harvest.add(offset, std::move(*reading.claim), wanted);
        }
    });
    for (auto& [offset, warning] : read_flush_warnings(harvest.log.text)) {
        harvest.add(offset, std::move(warning), wanted);
    }
    return harvest;
}

Harvest best_harvest(std::string_view input, std::size_t wanted) {
    const std::string decoded = decode(input);
    Harvest plain = harvest_from(decoded, wanted);
    if (const auto unfolded = decoded.size() <= longest_folded_bytes ? unfold(decoded) : std::nullopt) {
        Harvest other = harvest_from(unfolded->text, wanted);
        const bool wins_ties = other.count != 0 && unfolded->likely;
        if ((other.count != 0 || unfolded->likely) && other.survey.score + (wins_ties ? 1 : 0) > plain.survey.score) {
            return other;
        }
    }
    return plain;
}

[[noreturn]] void refuse(const Harvest& harvest, const std::string& diagram_complaint) {
    if (const std::string& complaint = harvest.complaint.empty() ? diagram_complaint : harvest.complaint;
        !complaint.empty()) {
        throw InputError("found {}; paste the whole report, from its title to the end of its call trace", complaint);
    }
    std::string found;
    for (const std::string& other : harvest.survey.others) {
        found += (found.empty() ? "" : " and ") + other;
    }
    if (!found.empty()) {
        throw InputError(
            "found {}, but neither a lockdep report that names its locks nor the call trace of a blocked task; "
            "`echo w > /proc/sysrq-trigger` prints those of a machine that hangs",
            found);
    }
    throw InputError(
        "found {}: repro needs a lockdep report, such as \"possible circular locking dependency detected\" with the "
        "lines after it, the call traces of blocked tasks, or a diagram with CPU0 and CPU1 columns",
        trimmed(harvest.log.text).empty() ? "no text" : "no report in the text");
}

void add_version_note(std::vector<std::string>& sentences, const std::string& printed, const Program& program) {
    const auto series = [](const std::string& version) {
        return version.substr(0, skip(version, version.find('.') + 1, is_digit));
    };
    if (series(printed) != series(program.version())) {
        sentences.push_back(
            fmt::format("What the source adds is from Linux {}, and the text {}. It holds only if these functions lock "
                        "alike in both.",
                        program.version(), printed.empty() ? "does not give its version" : "is from " + printed));
    }
}

Explanation explain_claim(Claim printed, Program* program) {
    if (printed.kind == Kind::deadlock) {
        return explain_lost_wake_up(printed);
    }
    std::vector<std::string> misfits;
    if (program != nullptr && is_cycle(printed.kind) && printed.source == Source::report) {
        misfits = add_source(printed, *program);
        add_version_note(misfits,
                         printed.version == 0 ? "" : fmt::format("{}.{}", printed.version / 100, printed.version % 100),
                         *program);
    }
    const Claim claim = with_reclaim_as_lock(printed);
    const Model model = model_of(claim);
    Explanation result{.kind = printed.kind,
                       .locks = printed.locks,
                       .doubts = doubts_of(claim, model),
                       .claim = claim_sentence(claim),
                       .steps = step_sentences(claim, model),
                       .assumptions = assumptions_of(claim, model),
                       .has_distinct = model.has_distinct()};
    for (const Link& link : claim.links) {
        result.functions.insert(link.stack.begin(), link.stack.end());
        result.key_functions.insert(link.taken.caller);
    }
    for (const Side* side : {&claim.handler, &claim.interrupted, &claim.fault}) {
        result.functions.insert(side->stack.begin(), side->stack.end());
        result.key_functions.insert(side->taken.caller);
    }
    result.key_functions.erase("");
    // A list of held locks has no stacks.
    result.functions.insert(result.key_functions.begin(), result.key_functions.end());
    result.assumptions.insert(result.assumptions.end(), misfits.begin(), misfits.end());
    result.source = emit(model, fmt::format("{}: {}", name_of(printed.kind), result.claim));
    return result;
}

Explanation explain_dump(const Dump& dump, Program* program) {
    const Hang hang = hang_of(dump, program);
    Explanation result = explain(hang, program != nullptr);
    if (program != nullptr) {
        add_version_note(result.assumptions, dump.version, *program);
    }
    if (!hang.circle.empty()) {
        const Claim claim = claim_of(hang);
        result.kind = claim.kind;
        result.locks = claim.locks;
        result.source = emit(model_of(claim), "hung-task: " + result.claim);
    }
    return result;
}

/// People copy the kernel's heading over diagrams of their own, whose rows are then in no fixed order.
std::optional<Claim> better_picture(std::optional<Claim> kernels, std::optional<Claim> drawn) {
    return kernels && (!drawn || drawn->links.size() <= kernels->links.size()) ? std::move(kernels) : std::move(drawn);
}

}  // namespace

Explanation read_report(std::string_view input, std::size_t number, Program* program) {
    Harvest harvest = best_harvest(input, number);
    const Dump dump = read_dump(harvest.log);
    const auto is_surely_dumped = [](const DumpedTask& task) {
        return !task.frames.empty() && (task.id.pid != 0 || contains(task.frames.front().function, "schedule"));
    };
    // What is left of a lockdep report may look like a bare trace.
    const bool has_dump = shows_hang(dump) && ((harvest.count == 0 && harvest.complaint.empty()) ||
                                               std::ranges::any_of(dump.tasks, is_surely_dumped));
    if (harvest.count == 0) {
        Reading drawn = read_diagram(harvest.log.text);
        if (std::optional<Claim> claim = better_picture(std::move(harvest.picture), std::move(drawn.claim))) {
            harvest.add(0, std::move(*claim), number);
        } else if (!has_dump) {
            refuse(harvest, drawn.complaint);
        }
    }
    const std::size_t count = harvest.count + (has_dump ? 1 : 0);
    if (number > count) {
        throw InputError("there is no report {}: the text has {}", number, counted(count, "usable report"));
    }
    Explanation result;
    if (number > harvest.count) {
        result = explain_dump(dump, program);
    } else if (auto& report = harvest.claims.rbegin()->second; Claim* claim = std::get_if<Claim>(&report)) {
        result = explain_claim(std::move(*claim), program);
    } else {
        result = std::get<Explanation>(std::move(report));
    }
    result.number = number;
    result.report_count = count;
    return result;
}

}  // namespace verbsim::sim::reader
