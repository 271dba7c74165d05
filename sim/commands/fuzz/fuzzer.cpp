// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/commands/fuzz/fuzzer.hpp"

#include <algorithm>
#include <set>

#include "core/base/random.hpp"
#include "core/base/text.hpp"
#include "sim/commands/findings.hpp"
#include "sim/commands/progress.hpp"
#include "sim/module/recipe.hpp"
#include "sim/output/reproducer_file.hpp"
#include "sim/output/reproducer_source.hpp"
#include "sim/search/fuzz/corpus.hpp"
#include "sim/search/fuzz/reproduce.hpp"
#include "sim/support/installation.hpp"
#include "sim/support/interrupt.hpp"
#include "sim/support/stopwatch.hpp"
#include "sim/support/strings.hpp"

namespace verbsim::sim {
namespace {

std::filesystem::path interpreter_folder() {
    return data_root() / "sim/workloads/fuzz/module";
}

Setup with_interpreter(Setup setup) {
    setup.targets.push_back(interpreter_folder());
    setup.coverage = true;
    // No workload is long, so a run that is gets no more time than a few hundred others.
    constexpr std::uint64_t most_workload_steps = 4'000'000;
    setup.step_limit = setup.step_limit != 0 ? setup.step_limit : most_workload_steps;
    return setup;
}

class LastBlock final : public Feedback {
public:
    explicit LastBlock(const TrialRunner& runner) : runner_(runner) {}

    void on_feature(std::uint64_t /*feature*/) override {}
    void on_block(Site block, std::uint64_t /*edge*/) override { site = runner_.is_under_test(block) ? block : site; }

    Site site = 0;

private:
    const TrialRunner& runner_;
};

}  // namespace

bool runs_workloads(const Session& session) {
    std::error_code error;
    return !session.targets().empty() &&
           std::filesystem::equivalent(session.targets().back().module.source, interpreter_folder(), error);
}

Fuzzer::Fuzzer(const Request& request, Setup setup, SessionSlot& slot)
    : request_(request), known_(request), runner_(slot.emplace(with_interpreter(std::move(setup)))) {
    known_.use_for(session());
    catch_interrupts();
}

Frame Fuzzer::place_of(Site site) const {
    const std::vector<Frame>& frames = session().symbols().frames(site);
    const auto shown = std::find_if(frames.begin(), frames.end(), [](const Frame& frame) { return !frame.in_header; });
    return shown != frames.end() ? *shown : frames.back();
}

Site Fuzzer::site_of(const Finding& finding) const {
    std::vector<Site> sites{finding.origin.call.site};
    std::ranges::copy(finding.other_sites, std::back_inserter(sites));
    // Many bugs end in one function of the kernel's library, such as the check of a list.
    std::ranges::copy(finding.callers, std::back_inserter(sites));
    const auto found = std::ranges::find_if(sites, [this](Site site) { return runner_.is_under_test(site); });
    return found != sites.end() ? *found : sites.front();
}

std::string Fuzzer::warned_caller(const Finding& finding) const {
    if (finding.kind != Kind::warning || !runner_.is_under_test(finding.origin.call.site)) {
        return {};
    }
    const std::string own = place_of(finding.origin.call.site).function;
    std::vector<Site> sites{finding.origin.call.site};
    std::ranges::copy_if(finding.callers, std::back_inserter(sites),
                         [this](Site site) { return runner_.is_under_test(site); });
    for (const Site site : sites) {
        for (const Frame& frame : session().symbols().frames(site)) {
            if (!frame.in_header && frame.function != own) {
                return frame.function;
            }
        }
    }
    return {};
}

std::string Fuzzer::name_of(const Finding& finding) const {
    std::set<std::string> parts;
    for (const std::string& lock : is_hang(finding.kind) ? finding.awaited_locks : finding.locks) {
        // The number that tells classes of one name apart depends on the order of their first use.
        if (is_hang(finding.kind) || predicts_hang(finding.kind)) {
            parts.insert(lock.substr(0, lock.rfind('#')));
        }
    }
    // A wrong order of locks is one bug, wherever the last of them is taken.
    if ((!predicts_hang(finding.kind) || finding.kind == Kind::recursive_locking) && site_of(finding) != 0) {
        parts.insert(place_of(site_of(finding)).function + "()");
    }
    // Tasks that only wait behind the others come and go.
    for (const Site site :
         is_hang(finding.kind) && finding.awaited_locks.empty() ? finding.other_sites : std::vector<Site>{}) {
        if (runner_.is_under_test(site)) {
            parts.insert(place_of(site).function + "()");
        }
    }
    if (finding.kind == Kind::warning) {
        parts.insert(fmt::format("{} under {}()", finding.origin.call.function, warned_caller(finding)));
    }
    // A known bug must not hide another in the same function.
    return fmt::format("{}{}: {}", known_.match(finding) ? "known " : "", verbsim::name_of(finding.kind),
                       join({parts.begin(), parts.end()}, ", "));
}

Fuzzer::Faults Fuzzer::faults_of(const Workload& workload) {
    runner_.run(workload, {}, {.places = true});
    Faults faults;
    for (const TrialRunner::FaultPoint& point : runner_.fault_points()) {
        std::string name;
        for (const Site site : point.stack) {
            name += place_of(site).function + ' ';
        }
        // A function may make several.
        while (!faults.emplace(name, point.fault).second) {
            name += '+';
        }
    }
    return faults;
}

bool Fuzzer::starts(Verdict& verdict) {
    const Session::Outcome outcome = runner_.run({}, {}, {});
    const std::vector<std::string>& failures = outcome.gaps.failures;
    verdict.incomplete.insert(verdict.incomplete.end(), failures.begin(), failures.end());
    return failures.empty() || !outcome.findings.empty();
}

Campaign Fuzzer::new_campaign() const {
    Campaign campaign;
    campaign.offer(starting_corpus(runner_.operations()));
    return campaign;
}

const CampaignResult& Fuzzer::search(Campaign& campaign, CampaignOptions options) {
    ProgressLine line;
    const Stopwatch stopwatch;
    options.jobs = request_.search.jobs;
    options.seed = mix(request_.search.seed, request_.search.shard);
    options.name_of = [this](const Finding& finding) { return name_of(finding); };
    options.on_progress = [&](const CampaignOptions::Progress& now) {
        line.show(fmt::format("{:.0f} of {:.0f} s: {}, {}, {}, {}", stopwatch.seconds(), options.seconds,
                              counted(now.schedules, "schedule"), counted(now.workloads, "workload"),
                              counted(now.features, "feature"), counted(now.findings, "finding")));
    };
    std::optional<CorpusFolder> folder;
    unsigned calls = 0;
    if (!request_.corpus.empty() && !options.keeps_to_offered) {
        const std::vector<Workload> kept = folder.emplace(request_.corpus, runner_.operations()).read_new();
        if (campaign.result().schedules == 0) {
            campaign.offer(kept);
        }
        options.exchange = [&](std::span<const Workload> fresh) {
            constexpr unsigned calls_between_looks = 50;
            folder->add(fresh);
            return ++calls % calls_between_looks == 0 ? folder->read_new() : std::vector<Workload>{};
        };
    }
    return campaign.run(runner_, options);
}

bool Fuzzer::is_known(const Finding& finding, Verdict* verdict) const {
    const bool matches = known_.match(finding);
    if (matches && verdict != nullptr) {
        verdict->suppressed += known_.note_if_existing(finding, verdict->existing) ? 0 : 1;
    }
    return matches;
}

void Fuzzer::report_limit(const Discovery& limit, Verdict& verdict) {
    LastBlock last(runner_);
    session().use_sites(limit.racing_sites);
    runner_.run(limit.workload, limit.trial, {.feedback = &last});
    std::string& sentence = verdict.incomplete.emplace_back(limit.name);
    if (last.site != 0) {
        const Frame place = place_of(last.site);
        sentence += fmt::format(" It ended in {}(), {}:{}.", place.function, place.file, place.line);
    }
    try {
        CorpusFolder folder(request_.out, runner_.operations());
        sentence += fmt::format(" Its workload is {}.", folder.add(limit.workload).string());
    } catch (const InputError& error) {
        verdict.error = fmt::format("{}; choose another folder with --out", error.what());
    }
}

std::optional<Reported> Fuzzer::report(Discovery discovery, double seconds, Verdict& verdict) {
    Reproducer reproducer(runner_, [&](const Finding& finding) { return name_of(finding) == discovery.name; });
    if (!reproducer.retry(discovery, 1, 0)) {
        refuse_nondeterminism();
    }
    if (is_suppressed(reproducer.finding())) {
        ++verdict.suppressed;
        return std::nullopt;
    }
    reproducer.shrink(discovery, seconds);
    session().set_parameter(discovery.workload.as_parameter());
    const Finding& finding = reproducer.finding();
    Verdict own{.findings = record_hits(session(), {{key_of(finding), finding.kind, false, reproducer.schedule()}}),
                .saved_schedules = verdict.saved_schedules};
    const Frame place = place_of(site_of(finding));
    save_schedules(own, session(), request_.out,
                   fmt::format("{}-{}", verbsim::name_of(finding.kind), module_name_from(place.function)));
    verdict.saved_schedules = own.saved_schedules;
    Reported& entry = own.findings.front();
    if (is_hang(finding.kind) && site_of(finding) != finding.origin.call.site) {
        entry.place = place;
    }
    entry.workload = text_of(discovery.workload, runner_.operations());
    entry.workload.erase(0, entry.workload.find('\n') + 1);
    verdict.error = own.error.empty() ? verdict.error : own.error;
    if (entry.replay.empty()) {
        return entry;
    }

    std::vector<std::string> remarks{fmt::format("{} in {}(), {}:{}. {}", verbsim::name_of(finding.kind),
                                                 place.function, place.file, place.line, finding.summary)};
    for (const StallPlan::Stall& stall : discovery.trial.plan.stalls) {
        if (stall.site != 0) {
            const Frame window = place_of(stall.site);
            remarks.push_back(
                fmt::format("It needs a task to pause in {}(), at {}:{}. On a real kernel, add a delay there.",
                            window.function, window.file, window.line));
        }
    }
    if (const std::optional<Evidence>& strike = entry.recording->strike) {
        const Frame call = place_of(strike->origin.call.site);
        remarks.push_back(
            fmt::format("It needs {}() to fail in {}(), at {}:{}. On a real kernel, inject a fault there.",
                        strike->origin.call.function, call.function, call.file, call.line));
    }
    const ReproducerSource source = reproducer_source(discovery.workload, runner_.operations(), remarks);
    for (const auto& [text, ending] :
         {std::pair{&source.module, "_module.c"}, std::pair{&source.program, "_program.c"}}) {
        if (!text->empty()) {
            const std::string path = std::filesystem::path(entry.replay).replace_extension().string() + ending;
            try {
                save_reproducer(path, *text);
                entry.reproducers.push_back(path);
            } catch (const InputError& error) {
                verdict.error = fmt::format("{}; choose another folder with --out", error.what());
            }
        }
    }
    return entry;
}

}  // namespace verbsim::sim
