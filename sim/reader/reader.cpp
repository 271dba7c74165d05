// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/reader/reader.hpp"

#include "core/base/text.hpp"
#include "sim/reader/assumptions.hpp"
#include "sim/reader/characters.hpp"
#include "sim/reader/decode.hpp"
#include "sim/reader/diagram.hpp"
#include "sim/reader/emit.hpp"
#include "sim/reader/parse.hpp"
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
    std::map<std::size_t, Claim> claims;
    /// A picture alone is used only if there is no report.
    std::optional<Claim> picture;
    std::string complaint;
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
            ++harvest.count;
            harvest.claims.emplace(offset, std::move(*reading.claim));
            if (harvest.claims.size() > wanted) {
                harvest.claims.erase(std::prev(harvest.claims.end()));
            }
        }
    });
    return harvest;
}

Harvest best_harvest(std::string_view input, std::size_t wanted) {
    const std::string decoded = decode(input);
    Harvest plain = harvest_from(decoded, wanted);
    if (const auto unfolded = decoded.size() <= longest_folded_bytes ? unfold(decoded) : std::nullopt) {
        Harvest other = harvest_from(unfolded->text, wanted);
        if (other.count != 0 && other.survey.score + (unfolded->likely ? 1 : 0) > plain.survey.score) {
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
            "found {}, but no lockdep report: repro needs one that names its locks, from a kernel with "
            "CONFIG_PROVE_LOCKING",
            found);
    }
    throw InputError(
        "found {}: repro needs a lockdep report, such as \"possible circular locking dependency detected\" with the "
        "lines after it, or a diagram with CPU0 and CPU1 columns",
        trimmed(harvest.log.text).empty() ? "no text" : "no report in the text");
}

Reproducer reproducer_of(const Claim& printed) {
    const Claim claim = with_reclaim_as_lock(printed);
    const Model model = model_of(claim);
    Reproducer result{.kind = printed.kind,
                      .locks = printed.locks,
                      .claim = claim_sentence(claim),
                      .steps = step_sentences(claim, model),
                      .assumptions = assumptions_of(claim, model)};
    result.source = emit(model, fmt::format("{}: {}", name_of(printed.kind), result.claim));
    result.has_distinct =
        std::any_of(model.locks.begin(), model.locks.end(), [](const Lock& lock) { return lock.twin.has_value(); });
    return result;
}

}  // namespace

Reproducer read_report(std::string_view input, std::size_t number) {
    Harvest harvest = best_harvest(input, number);
    if (harvest.count == 0) {
        // People copy the kernel's heading over diagrams of their own, whose rows are then in no fixed order.
        Reading drawn = read_diagram(harvest.log.text);
        if (!drawn.claim && !harvest.picture) {
            refuse(harvest, drawn.complaint);
        }
        const bool prefers_picture =
            harvest.picture && (!drawn.claim || drawn.claim->links.size() <= harvest.picture->links.size());
        harvest.claims.emplace(0, std::move(prefers_picture ? *harvest.picture : *drawn.claim));
        harvest.count = 1;
    }
    if (number > harvest.count) {
        throw InputError("there is no report {}: the text has {}", number, counted(harvest.count, "usable report"));
    }
    Reproducer result = reproducer_of(harvest.claims.rbegin()->second);
    result.number = number;
    result.report_count = harvest.count;
    return result;
}

}  // namespace verbsim::sim::reader
