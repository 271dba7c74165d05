// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// A machine has one core, so the comparison goes to and fro: each stage makes a session, of the tree before or after.
#include <algorithm>
#include <set>

#include "core/base/text.hpp"
#include "sim/commands/fuzz/conformance.hpp"
#include "sim/commands/fuzz/suspect.hpp"
#include "sim/module/block_counters.hpp"
#include "sim/output/comparison_report.hpp"
#include "sim/support/interrupt.hpp"
#include "sim/support/stopwatch.hpp"
#include "sim/support/strings.hpp"

namespace verbsim::sim {
namespace {

/// The care taken before a blame is the same however short the search.
constexpr double shrink_seconds = 2;
constexpr double seconds_around_race = 6;
constexpr double seconds_around_other = 2;

class Check {
public:
    Check(const Request& request, SessionSlot& slot)
        : request_(request),
          slot_(slot),
          change_(change_of(request.setup.linux_tree, request.setup.targets, request.base)),
          seconds_(request.seconds.value_or(120)),
          setup_(request.setup) {
        setup_.targets.clear();
        for (const auto& [name, file] : change_.files) {
            setup_.changed_files.push_back(name);
        }
        setup_.changed_functions.assign(aim_.changed_functions().begin(), aim_.changed_functions().end());
        if (setup_.devices.empty()) {
            setup_.devices = {"rxe", "rxe", "siw"};
        }
    }

    Verdict run() {
        if (change_.is_none) {
            verdict_.incomplete.push_back(
                fmt::format("Nothing has changed since {}. Name an earlier commit with --base.", request_.base));
        } else if (change_.build_files.empty() &&
                   std::none_of(change_.files.begin(), change_.files.end(),
                                [](const auto& file) { return file.second.changes_code(); })) {
            verdict_.notes.emplace_back("Only comments or documents change, so there is nothing to run.");
        } else if (changes_what_runs()) {
            if (open(after_).fuzzer.starts(verdict_)) {
                compare();
            }
        } else {
            verdict_.incomplete.emplace_back(
                "The patch changes no code that verbsim runs: the RDMA core, rxe, siw, or a driver that --device "
                "names.");
            verdict_.unreached = aim_.lines_with(Aim::Reach::never);
        }
        return verdict_;
    }

private:
    /// Each state's own campaign goes on from one of its sessions to the next.
    struct State {
        const std::vector<Diff>& diffs;
        bool is_after;
        Campaign campaign = {};
        /// How many of its discoveries have been looked at.
        std::size_t judged = 0;
    };

    Suspect::Side open(const std::vector<Diff>& diffs, bool is_after) {
        if (&diffs != open_diffs_) {
            Setup setup = setup_;
            setup.diffs = diffs;
            close();
            forget_coverage();
            fuzzer_.emplace(request_, setup, slot_);
            open_diffs_ = &diffs == &change_.after || &diffs == &change_.before ? &diffs : nullptr;
        }
        return {*fuzzer_, is_after};
    }

    Suspect::Side open(const State& state) {
        return {open(state.diffs, state.is_after).fuzzer, state.is_after, state.campaign.result().racing_sites};
    }

    void close() {
        fuzzer_.reset();
        slot_.reset();
        open_diffs_ = nullptr;
    }

    std::string digest_of_open_session() {
        std::string digest = slot_->core().digest();
        for (const Target& target : slot_->targets()) {
            digest += target.driver.empty() ? "" : target.module.source_digest;
        }
        return digest;
    }

    /// The patched tree goes first, so that a patch that does not compile says so at once.
    bool changes_what_runs() {
        after_.campaign = open(after_).fuzzer.new_campaign();
        const std::string digest = digest_of_open_session();
        open(before_);
        return digest_of_open_session() != digest;
    }

    void search(State& state, CampaignOptions options) {
        Fuzzer& fuzzer = open(state).fuzzer;
        options.nearness = [&](Site site) { return aim_.nearness(site, fuzzer.session().symbols(), state.is_after); };
        fuzzer.search(state.campaign, std::move(options));
    }

    static bool has_found(const State& state, const std::string& name) {
        const std::vector<Discovery>& all = state.campaign.result().discoveries;
        return std::any_of(all.begin(), all.end(), [&](const Discovery& each) { return each.name == name; });
    }

    void note_existing(const Suspect& suspect) {
        if (!suspect.is_familiar()) {
            verdict_.existing.push_back(suspect.mention());
        }
    }

    /// The state's discoveries since the last call that the other's campaign has not made too.
    std::vector<Suspect> new_suspects(State& state, const State& other) {
        const Suspect::Side side = open(state);
        std::vector<Suspect> suspects;
        for (const auto& all = state.campaign.result().discoveries; state.judged < all.size(); ++state.judged) {
            if (!state.is_after && (all[state.judged].is_repeat || has_found(other, all[state.judged].name))) {
                continue;
            }
            const Suspect suspect(all[state.judged], side, change_);
            // A patch can cause a bug that looks like a known one.
            if (!side.fuzzer.is_known(suspect.finding(), suspect.discovery().is_repeat ? nullptr : &verdict_) ||
                (state.is_after && suspect.discovery().is_new_way && !side.fuzzer.is_suppressed(suspect.finding()))) {
                suspects.push_back(suspect);
            }
        }
        return suspects;
    }

    /// Moves those that the state shows too to `existing`.
    void acquit(std::vector<Suspect>& suspects, const State& state) {
        std::erase_if(suspects, [&](const Suspect& suspect) {
            const bool exists =
                has_found(state, suspect.discovery().name) || suspect.shows_on(open(state), verdict_.schedules);
            if (exists) {
                note_existing(suspect);
            }
            return exists;
        });
    }

    /// Takes out the first few that have different names.
    static std::vector<Suspect> take_group(std::vector<Suspect>& suspects) {
        constexpr std::size_t group_size = 4;
        std::vector<Suspect> group;
        std::set<std::string> names;
        std::erase_if(suspects, [&](const Suspect& suspect) {
            const bool joins = group.size() < group_size && names.insert(suspect.discovery().name).second;
            if (joins) {
                group.push_back(suspect);
            }
            return joins;
        });
        return group;
    }

    /// Leaves a few that only their own state has, or none. Most of Linux's bugs show in the other at once, and only
    /// the rest are worth shrinking and a long search.
    std::vector<Suspect> sift(std::vector<Suspect> suspects, const State& own, const State& other) {
        acquit(suspects, other);
        std::vector<Suspect> group;
        while (!suspects.empty() && group.empty() && !interrupted()) {
            group = take_group(suspects);
            for (Suspect& suspect : group) {
                suspect.calibrate(open(own), shrink_seconds);
            }
            std::erase_if(group, [](const Suspect& each) { return each.is_likely_old(); });
            acquit(group, other);
            search_around(group, other);
            set_rare_aside(group, own);
        }
        return interrupted() ? std::vector<Suspect>{} : group;
    }

    void set_rare_aside(std::vector<Suspect>& suspects, const State& own) {
        for (const Suspect& suspect : suspects) {
            if (!suspect.is_too_rare() || !own.is_after || interrupted()) {
                continue;
            }
            if (const auto entry = open(own).fuzzer.report(suspect.discovery(), 0, verdict_)) {
                verdict_.notes.push_back(
                    fmt::format("This showed too seldom to tell whether the patch or Linux is at fault: {}. Its "
                                "schedule is {}.",
                                suspect.mention().line(), entry->replay));
            }
        }
        std::erase_if(suspects, [](const Suspect& suspect) { return suspect.is_too_rare(); });
    }

    /// A patch can give a race of Linux's another window, or one so wide that every schedule meets it.
    void search_around(std::vector<Suspect>& suspects, const State& state) {
        std::erase_if(suspects, [&](const Suspect& suspect) {
            const Discovery& discovery = suspect.discovery();
            State around{state.diffs, state.is_after};
            around.campaign.offer({&discovery.workload, 1});
            around.campaign.add_racing_sites(suspect.racing_sites_on(open(state)));
            search(around, {.seconds = suspect.is_race() ? seconds_around_race : seconds_around_other,
                            .keeps_to_offered = true,
                            .injects_faults = discovery.trial.fault.has_value(),
                            .is_urgent = suspect.test_on(open(state))});
            verdict_.schedules += around.campaign.result().schedules;
            const bool exists = around.campaign.result().has_urgent;
            if (exists) {
                note_existing(suspect);
            }
            return exists;
        });
    }

    /// The session of the changed tree is left open, for the report.
    void blame(const std::vector<Suspect>& suspects) {
        std::vector<std::string> culprits;
        culprits.reserve(suspects.size());
        for (const Suspect& suspect : suspects) {
            culprits.push_back(change_.first_where([&](const std::vector<Diff>& diffs) {
                const Change rest = change_between(setup_.linux_tree, diffs, change_.after);
                return suspect.across(rest).shows_on(open(diffs, false), verdict_.schedules);
            }));
        }
        for (std::size_t index = 0; index < suspects.size(); ++index) {
            Fuzzer& fuzzer = open(after_).fuzzer;
            if (std::optional<Reported> entry = fuzzer.report(suspects[index].discovery(), 0, verdict_)) {
                entry->patch = culprits[index];
                entry->found_after_seconds = suspects[index].discovery().seconds;
                entry->commit_form = commit_form(*entry, fuzzer.session().symbols());
                verdict_.findings.push_back(std::move(*entry));
            }
        }
    }

    /// Until something has been blamed, or the time is up.
    void search_for_new(double seconds) {
        const Stopwatch stopwatch;
        // Looking into Linux's own bugs takes time too, but may not take it all.
        const auto left = [&] {
            return std::max(seconds - stopwatch.seconds(), seconds / 2 - after_.campaign.result().seconds);
        };
        while (verdict_.findings.empty() && left() > 0 && !interrupted()) {
            const bool is_first = after_.campaign.result().schedules == 0;
            // After the first look, the rounds grow, so that those looks stay few.
            const double round = std::min(left(), std::max(after_.campaign.result().seconds, seconds / 8));
            const auto is_urgent = [&](const Finding& finding) { return is_first && !fuzzer_->is_known(finding); };
            search(after_, {.seconds = round, .is_urgent = is_urgent});
            aim_.note_coverage(slot_->core());
            blame(sift(new_suspects(after_, before_), after_, before_));
        }
    }

    void search_old_tree(double seconds) {
        before_.campaign.offer(after_.campaign.take_near_workloads());
        search(before_, {.seconds = seconds});
        aim_.note_old_coverage();
    }

    /// The changed tree cannot tell which workloads would have needed the code that has gone, so the old one is asked.
    void search_removed_code(double seconds) {
        if (!verdict_.findings.empty() || interrupted() ||
            std::ranges::all_of(change_.files, [](const auto& file) { return file.second.removed_lines().empty(); })) {
            return;
        }
        search_old_tree(seconds);
        std::vector<Lead> leads = before_.campaign.leads();
        // A fault goes by addresses, which the patch may have moved.
        std::map<Lead*, std::string> failing_calls;
        for (Lead& lead : leads) {
            for (const auto& [calls, fault] : lead.fault ? fuzzer_->faults_of(lead.workload) : Fuzzer::Faults{}) {
                if (fault.point == lead.fault->point) {
                    failing_calls[&lead] = calls;
                }
            }
        }
        for (const auto& [lead, calls] : failing_calls) {
            const Fuzzer::Faults faults = open(after_).fuzzer.faults_of(lead->workload);
            if (const auto found = faults.find(calls); found != faults.end()) {
                lead->fault->point = found->second.point;
            }
        }
        after_.campaign.follow(leads);
    }

    void search_for_fixed(double seconds) {
        search_old_tree(seconds);
        for (const Suspect& suspect : sift(new_suspects(before_, after_), before_, after_)) {
            verdict_.fixed.push_back(suspect.mention());
        }
    }

    void run_conformance(double seconds) {
        const std::set<std::string> devices(setup_.devices.begin(), setup_.devices.end());
        const Stopwatch stopwatch;
        auto left = static_cast<double>(devices.size());
        for (const std::string& device : devices) {
            Setup setup = setup_;
            setup.devices = {device};
            if (verdict_.findings.empty() && !interrupted()) {
                close();
                compare_conformance(request_, setup, change_, aim_, (seconds - stopwatch.seconds()) / left--, slot_,
                                    verdict_);
            }
        }
    }

    /// The limits of verbsim's that workloads meet only with the change.
    void report_new_limits() {
        for (const Discovery& limit : after_.campaign.result().limits) {
            TrialRunner& runner = open(before_).fuzzer.runner();
            // Without its stalls and its fault it may not meet the limit on either side, and then it was tested.
            const Trial plain{limit.trial.seed};
            if (!runner.run(limit.workload, plain, {}).gaps.met_limit &&
                open(after_).fuzzer.runner().run(limit.workload, plain, {}).gaps.met_limit) {
                fuzzer_->report_limit(limit, verdict_);
            }
        }
    }

    void compare() {
        const Stopwatch stopwatch;
        search_for_new(0.12 * seconds_);
        search_removed_code(0.12 * seconds_);
        search_for_new(0.72 * seconds_ - stopwatch.seconds());
        run_conformance(0.15 * seconds_);
        search_for_new(0.92 * seconds_ - stopwatch.seconds());
        if (verdict_.findings.empty()) {
            search_for_fixed(0.08 * seconds_);
            report_new_limits();
        } else {
            verdict_.notes.emplace_back("The search stopped at these. Check the patch again once they are mended.");
        }
        verdict_.schedules += before_.campaign.result().schedules + after_.campaign.result().schedules;
        verdict_.seconds = stopwatch.seconds();
        verdict_.interrupted = interrupted();
        verdict_.unreached = aim_.lines_with(Aim::Reach::never);
        if (const std::size_t unknown = aim_.lines_with(Aim::Reach::unknown).size(); unknown != 0) {
            verdict_.notes.push_back(
                fmt::format("Runs are not counted for {} outside functions or outside RDMA's modules.",
                            counted(unknown, "changed line")));
        }
        if (const auto lines = aim_.unreached_removed_lines(); !lines.empty() && verdict_.findings.empty()) {
            verdict_.notes.push_back(fmt::format("These lines of the old tree are removed, and never ran there: {}.",
                                                 join(places_of(lines), "; ")));
        }
        if (!verdict_.unreached.empty() && aim_.lines_with(Aim::Reach::ran).empty() && verdict_.findings.empty() &&
            !interrupted()) {
            verdict_.incomplete.emplace_back(
                "None of the changed lines ran, so the patch was not tested. Write a module that reaches them, for "
                "`verbsim explore`.");
        }
    }

    const Request& request_;
    SessionSlot& slot_;
    const Change change_;
    const double seconds_;
    Setup setup_;
    Aim aim_{change_};
    State before_{change_.before, false};
    State after_{change_.after, true};
    std::optional<Fuzzer> fuzzer_;
    const std::vector<Diff>* open_diffs_ = nullptr;
    Verdict verdict_{.is_comparison = true};
};

}  // namespace

Verdict check_command(const Request& request, SessionSlot& slot) {
    return Check(request, slot).run();
}

}  // namespace verbsim::sim
