// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// A machine has one core, so the comparison goes to and fro: each stage makes a session, of the tree before or after.
#include <algorithm>
#include <set>

#include "core/base/random.hpp"
#include "core/base/text.hpp"
#include "sim/commands/fuzz/change.hpp"
#include "sim/commands/fuzz/fuzzer.hpp"
#include "sim/module/coverage.hpp"
#include "sim/module/loaded_objects.hpp"
#include "sim/output/comparison_report.hpp"
#include "sim/search/batch.hpp"
#include "sim/search/fuzz/reproduce.hpp"
#include "sim/support/interrupt.hpp"
#include "sim/support/stopwatch.hpp"
#include "sim/support/strings.hpp"

namespace verbsim::sim {
namespace {

/// A discovery, with what it takes to look for it in the other state of the tree.
struct Suspect {
    Discovery discovery;
    bool is_from_after;
    Kind kind;
    Frame place;
    std::array<Frame, 2> stalls;
    /// For a report on one that has no recording.
    BriefFinding mention;
    /// How many tries of it must fail before it counts as absent.
    unsigned tries = 0;
};

class Check {
public:
    Check(const Request& request, SessionSlot& slot)
        : request_(request),
          slot_(slot),
          change_(change_of(request.setup.linux_tree, request.setup.targets, request.base)),
          seconds_(request.seconds.value_or(120)) {}

    Verdict run() {
        if (change_.build_files.empty() && std::none_of(change_.files.begin(), change_.files.end(),
                                                        [](const auto& file) { return file.second.changes_code(); })) {
            verdict_.notes.emplace_back(
                change_.before.empty() && change_.after.empty()
                    ? fmt::format("Nothing has changed since {}. Name an earlier commit with --base.", request_.base)
                    : "Only comments or documents change, so there is nothing to run.");
            if (change_.before.empty() && change_.after.empty()) {
                verdict_.incomplete = std::exchange(verdict_.notes, {});
            }
            return verdict_;
        }
        // The patched tree goes first, so that a patch that does not compile says so at once.
        const std::string after_digest = open(true).session().core().digest();
        if (open(false).session().core().digest() == after_digest) {
            verdict_.incomplete.emplace_back(
                "The patch changes no code that verbsim runs: the RDMA core, rxe, siw, or a driver that --device "
                "names.");
            note_unreached({});
            return verdict_;
        }
        search_both();
        if (!interrupted() && !(suspects_.empty() && cured_.empty())) {
            judge();
        }
        verdict_.interrupted = interrupted();
        return verdict_;
    }

private:
    Fuzzer& open(const std::vector<Diff>& diffs, bool is_after) {
        Setup setup = request_.setup;
        setup.targets.clear();
        setup.diffs = diffs;
        if (setup.devices.empty()) {
            setup.devices = {"rxe", "rxe", "siw"};
        }
        is_after_ = is_after;
        fuzzer_.reset();
        slot_.reset();
        forget_coverage();
        return fuzzer_.emplace(request_, setup, slot_);
    }

    Fuzzer& open(bool after) { return open(after ? change_.after : change_.before, after); }

    Nearness nearness(Site site) {
        Nearness nearest = Nearness::far;
        for (const Frame& frame : fuzzer_->session().symbols().frames(site)) {
            if (const auto file = change_.files.find(frame.file); file != change_.files.end()) {
                nearest = std::max(nearest, file->second.is_in_changed_function(frame.line, is_after_)
                                                ? Nearness::same_function
                                                : Nearness::same_file);
            }
        }
        return nearest;
    }

    CampaignResult search(double share, std::span<const Workload> first) {
        const Stopwatch stopwatch;
        CampaignResult result = fuzzer_->search(seconds_ * share, first, [this](Site site) { return nearness(site); });
        verdict_.schedules += result.schedules;
        verdict_.seconds += stopwatch.seconds();
        return result;
    }

    Reproducer reproducer_of(const Suspect& suspect) {
        const Frame place = here(suspect, suspect.place);
        return {fuzzer_->runner(),
                [this, place, kind = suspect.kind, name = suspect.discovery.name](const Finding& finding) {
                    if (finding.kind != kind || finding.origin.call.site == 0) {
                        return fuzzer_->name_of(finding) == name;
                    }
                    // The function may have another name now, or its code another home.
                    const Frame seen = fuzzer_->place_of(finding.origin.call.site);
                    return fuzzer_->name_of(finding) == name || (seen.file == place.file && seen.line == place.line);
                }};
    }

    Suspect suspect_of(Discovery discovery) {
        Reproducer reproducer(fuzzer_->runner(),
                              [&](const Finding& finding) { return fuzzer_->name_of(finding) == discovery.name; });
        reproducer.retry(discovery, 1, 0);
        const Finding& finding = reproducer.finding();
        Suspect suspect{discovery, is_after_, finding.kind, fuzzer_->place_of(finding.origin.call.site)};
        suspect.mention = {finding.kind, finding.locks, finding.summary, suspect.place};
        for (std::size_t index = 0; index < suspect.stalls.size(); ++index) {
            suspect.stalls[index] = discovery.trial.stalls[index].site != 0
                                        ? fuzzer_->place_of(discovery.trial.stalls[index].site)
                                        : Frame{};
        }
        return suspect;
    }

    /// Where a place of the suspect's is in the open session.
    [[nodiscard]] Frame here(const Suspect& suspect, Frame place) const {
        if (const auto file = change_.files.find(place.file);
            file != change_.files.end() && suspect.is_from_after != is_after_) {
            place.line = file->second.moved(place.line, is_after_);
        }
        return place;
    }

    /// The suspect's workload in the open session, with its races learnt there and its stalls at the same places.
    Discovery carried_over(const Suspect& suspect, unsigned choice) {
        TrialRunner& runner = fuzzer_->runner();
        Discovery discovery = suspect.discovery;
        discovery.racing_sites = racing_sites_[is_after_ ? 1 : 0];
        runner.session().use_sites(discovery.racing_sites);
        std::map<Site, Frame> stops;
        for (const std::uint64_t seed : {discovery.trial.seed, mix(choice, 1), discovery.trial.seed}) {
            runner.run(discovery.workload, {seed}, nullptr, true);
            learn_racing_sites(runner.session());
            for (const auto& stop : runner.stops()) {
                stops.try_emplace(stop.first, fuzzer_->place_of(stop.first));
            }
        }
        discovery.racing_sites = runner.session().checkers().sites.racing();
        for (std::size_t index = 0; index < suspect.stalls.size(); ++index) {
            const Frame wanted = here(suspect, suspect.stalls[index]);
            std::vector<std::pair<int, Site>> near;
            for (const auto& [site, place] : stops) {
                if (!wanted.file.empty() && place.file == wanted.file) {
                    near.emplace_back(std::abs(place.line - wanted.line), site);
                }
            }
            std::sort(near.begin(), near.end());
            // Half of the choices are the nearest, and the rest go further and further from it.
            discovery.trial.stalls[index].site =
                near.empty() ? 0 : near[std::min<std::size_t>(choice % 2 * (choice / 2 + 1), near.size() - 1)].second;
        }
        return discovery;
    }

    /// Whether the open session shows it, and if so how.
    std::optional<Discovery> look_for(const Suspect& suspect, unsigned tries) {
        constexpr unsigned choices = 8;
        const Stopwatch stopwatch;
        Reproducer reproducer = reproducer_of(suspect);
        std::optional<Discovery> found;
        for (unsigned choice = 0; choice < choices && !found && !interrupted(); ++choice) {
            if (Discovery discovery = carried_over(suspect, choice);
                reproducer.retry(discovery, (tries + choices - 1) / choices, choice)) {
                discovery.name = fuzzer_->name_of(reproducer.finding());
                found = std::move(discovery);
            }
        }
        verdict_.schedules += reproducer.runs();
        verdict_.seconds += stopwatch.seconds();
        return found;
    }

    /// Shrinks it in its own session, and sets how hard to look for it in the other: many times as hard as it takes
    /// here.
    void calibrate(Suspect& suspect, double seconds) {
        constexpr unsigned most_tries = 150;
        constexpr unsigned margin = 12;
        constexpr unsigned rounds = 3;
        Reproducer reproducer = reproducer_of(suspect);
        reproducer.shrink(suspect.discovery, seconds);
        // A smaller workload may hang at the same line with other locks held.
        if (reproducer.retry(suspect.discovery, 1, 0)) {
            suspect.discovery.name = fuzzer_->name_of(reproducer.finding());
        }
        suspect = suspect_of(suspect.discovery);
        unsigned needed = 0;
        for (unsigned round = 0; round < rounds; ++round) {
            Discovery again = suspect.discovery;
            again.trial.seed = mix(again.trial.seed, round);
            needed += reproducer.retry(again, most_tries, round).value_or(most_tries);
        }
        suspect.tries = std::max(64U, margin * needed / rounds);
    }

    void search_both() {
        const CampaignResult before = search(0.2, {});
        racing_sites_[0] = before.racing_sites;
        std::set<std::string> known;
        for (const Discovery& discovery : before.discoveries) {
            known.insert(discovery.name);
            cured_.push_back(suspect_of(discovery));
        }
        open(true);
        const CampaignResult after = search(0.6, before.corpus);
        racing_sites_[1] = after.racing_sites;
        verdict_.incomplete = after.limits;
        std::erase_if(verdict_.incomplete, [&](const std::string& limit) {
            return std::count(before.limits.begin(), before.limits.end(), limit) != 0;
        });
        note_unreached(coverage_so_far());
        for (const Discovery& discovery : after.discoveries) {
            std::erase_if(cured_, [&](const Suspect& old) { return old.discovery.name == discovery.name; });
            if (known.contains(discovery.name)) {
                verdict_.existing.push_back(suspect_of(discovery).mention);
            } else {
                suspects_.push_back(suspect_of(discovery));
            }
        }
    }

    /// Moves those that the open session shows too to `existing`. With `hard`, as hard as each has been calibrated.
    void acquit(std::vector<Suspect>& suspects, bool hard) {
        constexpr unsigned quick_tries = 16;
        std::erase_if(suspects, [&](const Suspect& suspect) {
            const bool exists = look_for(suspect, hard ? suspect.tries : quick_tries).has_value();
            if (exists) {
                verdict_.existing.push_back(suspect.mention);
            }
            return exists;
        });
    }

    /// Most of Linux's own bugs show in the other tree at once. Only the rest are worth shrinking and a long search.
    void judge() {
        const double shrinking_seconds = std::min(4.0, seconds_ / 30);
        acquit(cured_, false);
        open(false);
        acquit(suspects_, false);
        for (Suspect& suspect : cured_) {
            calibrate(suspect, shrinking_seconds / 4);
        }
        open(true);
        acquit(cured_, true);
        for (Suspect& suspect : suspects_) {
            calibrate(suspect, shrinking_seconds);
        }
        if (!suspects_.empty()) {
            open(false);
            acquit(suspects_, true);
        }
        if (interrupted()) {
            return;
        }
        for (const Suspect& suspect : cured_) {
            verdict_.fixed.push_back(suspect.mention);
        }
        if (!suspects_.empty()) {
            blame();
        }
    }

    void blame() {
        std::vector<std::string> culprits(suspects_.size());
        for (std::size_t count = 1; count < change_.after.size(); ++count) {
            racing_sites_[1].swap(racing_sites_[2]);
            open({change_.after.begin(), change_.after.begin() + static_cast<std::ptrdiff_t>(count)}, true);
            for (std::size_t index = 0; index < suspects_.size(); ++index) {
                if (culprits[index].empty() && look_for(suspects_[index], suspects_[index].tries)) {
                    culprits[index] = change_.after[count - 1].title;
                }
            }
            racing_sites_[1].swap(racing_sites_[2]);
        }
        open(true);
        for (std::size_t index = 0; index < suspects_.size(); ++index) {
            if (std::optional<Reported> entry = fuzzer_->report(suspects_[index].discovery, 0, verdict_)) {
                entry->patch = change_.after.size() < 2  ? ""
                               : culprits[index].empty() ? change_.after.back().title
                                                         : culprits[index];
                entry->commit_form = commit_form(*entry, fuzzer_->session().symbols());
                verdict_.findings.push_back(std::move(*entry));
            }
        }
    }

    void note_unreached(const std::map<std::string, FileCoverage>& coverage) {
        std::size_t reached = 0;
        for (const auto& [name, file] : change_.files) {
            if (!file.changes_code()) {
                continue;
            }
            const auto counted_file = coverage.find(source_path(name));
            for (const int line : file.changed_lines()) {
                if (counted_file == coverage.end()) {
                    // A header's lines have no counters, and what the patch changed in the core's code has come from
                    // it.
                    name.ends_with(".h") && !coverage.empty() ? void(++reached)
                                                              : verdict_.unreached.push_back({name, line});
                    continue;
                }
                const std::map<int, std::uint64_t>& runs = counted_file->second.runs_by_line;
                // A line with no code of its own, such as a declaration, goes with the next that has some.
                const auto next = runs.lower_bound(line);
                if (!file.is_in_changed_function(line, true) || (next != runs.end() && next->second != 0)) {
                    ++reached;
                } else if (runs.contains(line)) {
                    verdict_.unreached.push_back({name, line});
                }
            }
        }
        if (reached == 0 && change_.build_files.empty() && !coverage.empty() && !interrupted()) {
            verdict_.incomplete.emplace_back(
                "None of the changed lines ran, so the patch was not tested. Write a module that reaches them, for "
                "`verbsim explore`.");
        }
    }

    const Request& request_;
    SessionSlot& slot_;
    const Change change_;
    const double seconds_;
    std::optional<Fuzzer> fuzzer_;
    bool is_after_ = false;
    /// Before, after, and none.
    std::array<std::vector<Site>, 3> racing_sites_;
    /// What only the search with the patch has shown so far, and what only the one without it has.
    std::vector<Suspect> suspects_;
    std::vector<Suspect> cured_;
    Verdict verdict_{.is_comparison = true};
};

}  // namespace

Verdict check_command(const Request& request, SessionSlot& slot) {
    return Check(request, slot).run();
}

}  // namespace verbsim::sim
