// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/commands/repro_in_linux.hpp"

#include <algorithm>
#include <set>

#include "core/base/text.hpp"
#include "sim/commands/findings.hpp"
#include "sim/commands/fuzz/fuzzer.hpp"
#include "sim/commands/repro_hang_search.hpp"
#include "sim/output/places.hpp"
#include "sim/search/fuzz/reproduce.hpp"
#include "sim/search/search.hpp"
#include "sim/support/interrupt.hpp"
#include "sim/support/stopwatch.hpp"

namespace verbsim::sim {
namespace {

constexpr double shrinking_seconds = 3;

/// Without the numbers that tell classes of one name apart, which depend on the order of their first use.
std::set<std::string> class_names(const std::vector<std::string>& locks) {
    std::set<std::string> names;
    for (const std::string& lock : locks) {
        names.insert(lock.substr(0, lock.rfind('#')));
    }
    return names;
}

class LinuxSearch {
public:
    LinuxSearch(const reader::Explanation& report, const Request& request, const Setup& setup, SessionSlot& slot)
        : report_(report), request_(request), fuzzer_(request, setup, slot) {}

    /// In rounds, so that it ends soon after it has succeeded. Once there is a warning, most of the time goes to it.
    Verdict run(double seconds) && {
        constexpr double first_round_seconds = 4;
        constexpr double share_of_warnings = 3;
        const Stopwatch stopwatch;
        const auto left = [&] {
            return verdict_.findings.empty() && !interrupted() ? seconds - stopwatch.seconds() : 0;
        };
        Campaign campaign = fuzzer_.new_campaign();
        const auto is_wanted = [this](const Finding& finding) {
            return may_be_it(fuzzer_.name_of(finding)) && !tried_.contains(fuzzer_.name_of(finding));
        };
        for (double round = first_round_seconds; left() > 0; round *= 1.5) {
            const CampaignResult& result =
                fuzzer_.search(campaign, {.seconds = std::min(round, left()),
                                          .nearness = [this](Site site) { return nearness_of(site); },
                                          .is_urgent = is_wanted});
            for (const Discovery& discovery : result.discoveries) {
                if (verdict_.findings.empty() && may_be_it(discovery.name) && tried_.insert(discovery.name).second) {
                    try_discovery(discovery);
                }
            }
            for (HangSearch& hangs : hang_searches_) {
                const double share = share_of_warnings * round / static_cast<double>(hang_searches_.size());
                for (const double end = std::max(left() - share, 0.0); left() > end;) {
                    if (const std::optional<Discovery> hang = hangs.run(result.corpus, left() - end)) {
                        try_discovery(*hang);
                    }
                }
            }
        }
        verdict_.schedules += campaign.result().schedules;
        for (const HangSearch& hangs : hang_searches_) {
            verdict_.schedules += hangs.runs();
        }
        verdict_.seconds = stopwatch.seconds();
        verdict_.interrupted = interrupted();
        if (verdict_.findings.empty()) {
            note_failure();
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

    /// Two of the report's key functions will do, since a long chain of locks can close sooner. So will one, with all
    /// the report's locks, since lockdep shows only the first of the paths that take two locks in some order.
    [[nodiscard]] bool is_the_reports(const Finding& finding, const Recording& recording) const {
        const Places places(fuzzer_.session().symbols(), recording.history);
        std::set<std::string> met;
        for (const Evidence& evidence : finding.evidence) {
            // The others are where the tasks of a hang took their locks, and not where they are stuck.
            if (!evidence.with_stack && is_hang(finding.kind)) {
                continue;
            }
            for (const Frame& frame : places.stack(evidence.origin)) {
                if (report_.key_functions.contains(frame.function)) {
                    met.insert(frame.function);
                }
            }
        }
        const std::set<std::string> locks = class_names(report_.locks);
        const bool has_its_locks = locks.size() > 1 && std::ranges::includes(class_names(finding.locks), locks);
        return met.size() >= std::min<std::size_t>(report_.key_functions.size(), has_its_locks ? 1 : 2);
    }

    /// Shrinking takes seconds and writes files, so the stacks are looked at first.
    void try_discovery(Discovery discovery) {
        Session& session = fuzzer_.session();
        const auto is_it = [&](const Finding& finding) { return fuzzer_.name_of(finding) == discovery.name; };
        Reproducer reproducer(fuzzer_.runner(), is_it);
        if (!reproducer.retry(discovery, 1, 0)) {
            refuse_nondeterminism();
        }
        session.set_parameter(discovery.workload.as_parameter());
        const std::shared_ptr<const Recording> recording = session.record(reproducer.schedule());
        const auto found = std::ranges::find_if(recording->findings, is_it);
        if (found == recording->findings.end() || !is_the_reports(*found, *recording) ||
            fuzzer_.is_known(*found, &verdict_)) {
            return;
        }
        if (!found->want_sites.empty()) {
            reproducer.shrink(discovery, shrinking_seconds);
            hang_searches_.emplace_back(fuzzer_, discovery, reproducer.finding().want_sites, request_.search.seed);
            warning_ = discovery;
            return;
        }
        // Shrinking keeps the finding's name, but not always its stacks.
        for (const double seconds : {shrinking_seconds, 0.0}) {
            std::optional<Reported> entry = fuzzer_.report(discovery, seconds, verdict_);
            if (!entry || !is_the_reports(entry->finding(), *entry->recording)) {
                continue;
            }
            if (predicts_hang(entry->finding().kind)) {
                search_for_hang(*entry);
                warning_ = discovery;
            } else {
                verdict_.findings.push_back(std::move(*entry));
            }
            return;
        }
    }

    void note_failure() {
        const std::string core = fuzzer_.session().core().name();
        if (const std::optional<Reported> entry = warning_ ? fuzzer_.report(*warning_, 0, verdict_) : std::nullopt) {
            verdict_.notes.push_back(
                fmt::format("{} gives a warning at these frames in verbsim too, as {} shows.", core, entry->replay));
        }
        verdict_.notes.push_back(
            fmt::format("Workloads aimed at these frames in {} did not {} in {} ({:.0f} s), which proves nothing; "
                        "--seconds gives them longer.",
                        core, is_about_a_hang() ? "hang there" : "show it", counted(verdict_.schedules, "schedule"),
                        verdict_.seconds));
    }

    /// For a warning about interrupts. The session has its workload, and a search steers towards the hang.
    void search_for_hang(const Reported& warning) {
        constexpr std::uint64_t most_schedules = 1000;
        SearchOptions options{.seed = request_.search.seed, .schedules = most_schedules, .jobs = request_.search.jobs};
        options.ends_search = [](const Finding& finding) { return is_hang(finding.kind); };
        SearchResult result = search(fuzzer_.session(), options);
        verdict_.schedules += result.schedules;
        std::erase_if(result.hits, [](const Hit& hit) { return !is_hang(hit.kind); });
        for (Reported& hang : record_hits(fuzzer_.session(), result.hits)) {
            if (verdict_.findings.empty() && is_the_reports(hang.finding(), *hang.recording)) {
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
    std::optional<Discovery> warning_;
    std::vector<HangSearch> hang_searches_;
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
