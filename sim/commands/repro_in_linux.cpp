// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/commands/repro_in_linux.hpp"

#include <algorithm>
#include <set>

#include "core/base/text.hpp"
#include "sim/commands/findings.hpp"
#include "sim/commands/fuzz/fuzzer.hpp"
#include "sim/output/places.hpp"
#include "sim/search/search.hpp"
#include "sim/support/interrupt.hpp"
#include "sim/support/stopwatch.hpp"

namespace verbsim::sim {
namespace {

class LinuxSearch {
public:
    LinuxSearch(const reader::Explanation& report, const Request& request, const Setup& setup, SessionSlot& slot)
        : report_(report), request_(request), fuzzer_(request, setup, slot) {}

    /// In rounds, so that it ends soon after it has succeeded.
    Verdict run(double seconds) && {
        constexpr double first_round_seconds = 4;
        const Stopwatch stopwatch;
        Campaign campaign = fuzzer_.new_campaign();
        const auto is_wanted = [this](const Finding& finding) {
            return may_be_it(fuzzer_.name_of(finding)) && !tried_.contains(fuzzer_.name_of(finding));
        };
        for (double round = first_round_seconds;
             stopwatch.seconds() < seconds && verdict_.findings.empty() && !interrupted(); round *= 1.5) {
            const CampaignResult& result =
                fuzzer_.search(campaign, {.seconds = std::min(round, seconds - stopwatch.seconds()),
                                          .nearness = [this](Site site) { return nearness_of(site); },
                                          .is_urgent = is_wanted});
            for (const Discovery& discovery : result.discoveries) {
                if (verdict_.findings.empty() && may_be_it(discovery.name) && tried_.insert(discovery.name).second) {
                    try_discovery(discovery);
                }
            }
        }
        verdict_.schedules += campaign.result().schedules;
        verdict_.seconds = stopwatch.seconds();
        verdict_.interrupted = interrupted();
        if (verdict_.findings.empty()) {
            verdict_.notes.push_back(
                fmt::format("Workloads aimed at these frames in {} did not {} in {} ({:.0f} s), which proves nothing; "
                            "--seconds gives them longer.",
                            fuzzer_.session().core().name(), is_about_a_hang() ? "hang there" : "show it",
                            counted(verdict_.schedules, "schedule"), verdict_.seconds));
        }
        return std::move(verdict_);
    }

private:
    [[nodiscard]] bool is_about_a_hang() const { return report_.is_dump || predicts_hang(report_.kind); }

    [[nodiscard]] Nearness nearness_of(Site site) const {
        Nearness nearness = Nearness::far;
        for (const Frame& frame : fuzzer_.session().symbols().frames(site)) {
            nearness = std::max(nearness, report_.key_functions.contains(frame.function) ? Nearness::same_function
                                          : report_.functions.contains(frame.function)   ? Nearness::caller
                                                                                         : Nearness::far);
        }
        return nearness;
    }

    /// A discovery's name starts with its kind.
    [[nodiscard]] bool may_be_it(const std::string& name) const {
        const std::optional<Kind> kind = kind_named(name.substr(0, name.find(':')));
        return kind && (is_about_a_hang() ? is_hang(*kind) || predicts_hang(*kind) : *kind == report_.kind);
    }

    /// Its stacks have the report's key functions. Two will do, since a long chain of locks can close sooner.
    [[nodiscard]] bool is_at_the_reports_frames(const Reported& entry) const {
        const Places places(fuzzer_.session().symbols(), entry.recording->history);
        std::set<std::string> met;
        for (const Evidence& evidence : entry.finding().evidence) {
            for (const Frame& frame : places.stack(evidence.origin)) {
                if (report_.key_functions.contains(frame.function)) {
                    met.insert(frame.function);
                }
            }
        }
        return met.size() >= std::min<std::size_t>(report_.key_functions.size(), 2);
    }

    void try_discovery(const Discovery& discovery) {
        constexpr double shrinking_seconds = 3;
        std::optional<Reported> entry = fuzzer_.report(discovery, shrinking_seconds, verdict_);
        if (!entry || !is_at_the_reports_frames(*entry)) {
            return;
        }
        if (!predicts_hang(entry->finding().kind)) {
            verdict_.findings.push_back(std::move(*entry));
            return;
        }
        search_for_hang(*entry);
        if (verdict_.findings.empty()) {
            verdict_.notes.push_back(
                fmt::format("{} gives this warning in verbsim too, as {} shows, but did not hang in that workload.",
                            fuzzer_.session().core().name(), entry->replay));
        }
    }

    /// The session has the warning's workload, and a search steers towards the hang that a warning predicts.
    void search_for_hang(const Reported& warning) {
        constexpr std::uint64_t most_schedules = 1000;
        SearchOptions options{.seed = request_.search.seed, .schedules = most_schedules, .jobs = request_.search.jobs};
        options.ends_search = [](const Finding& finding) { return is_hang(finding.kind); };
        SearchResult result = search(fuzzer_.session(), options);
        verdict_.schedules += result.schedules;
        std::erase_if(result.hits, [](const Hit& hit) { return !is_hang(hit.kind); });
        for (Reported& hang : record_hits(fuzzer_.session(), result.hits)) {
            if (verdict_.findings.empty() && is_at_the_reports_frames(hang)) {
                hang.workload = warning.workload;
                hang.reproducers = warning.reproducers;
                verdict_.findings.push_back(std::move(hang));
                save_schedules(verdict_, fuzzer_.session(), request_.out, "hang");
            }
        }
    }

    const reader::Explanation& report_;
    const Request& request_;
    Fuzzer fuzzer_;
    Verdict verdict_;
    std::set<std::string> tried_;
};

}  // namespace

Verdict search_in_linux(const reader::Explanation& report, const std::vector<std::string>& devices,
                        const Request& request, SessionSlot& slot) {
    constexpr double usual_seconds = 60;
    Setup setup = request.setup;
    setup.targets.clear();
    // These are the model's.
    setup.parameters.clear();
    setup.devices = setup.devices.empty() ? devices : setup.devices;
    try {
        return LinuxSearch(report, request, setup, slot).run(request.seconds.value_or(usual_seconds));
    } catch (const InputError& error) {
        slot.reset();
        return {.interrupted = interrupted(),
                .notes = {fmt::format("The tree's own code could not be run: {}", error.what())}};
    }
}

}  // namespace verbsim::sim
