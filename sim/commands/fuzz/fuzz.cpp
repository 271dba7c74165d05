// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <algorithm>

#include "core/base/text.hpp"
#include "sim/commands/findings.hpp"
#include "sim/commands/fuzz/fuzzer.hpp"
#include "sim/search/fuzz/corpus.hpp"
#include "sim/search/fuzz/distil.hpp"
#include "sim/support/interrupt.hpp"

namespace verbsim::sim {

Verdict fuzz_command(const Request& request, SessionSlot& slot) {
    constexpr double usual_seconds = 60;
    constexpr double shrinking_seconds = 3;
    Setup setup = request.setup;
    std::vector<std::string> workload_files;
    std::ranges::copy_if(setup.targets, std::back_inserter(workload_files), is_corpus_file);
    std::erase_if(setup.targets, is_corpus_file);
    if (!workload_files.empty() && !request.corpus.empty()) {
        throw InputError("fuzz searches {} alone, so it has no use for --corpus", workload_files.front());
    }
    if (setup.devices.empty() && setup.targets.empty()) {
        setup.devices = {setup.linux_tree.empty() ? "roce" : "rxe"};
    }
    Fuzzer fuzzer(request, setup, slot);
    Verdict verdict;
    if (!fuzzer.starts(verdict)) {
        return verdict;
    }
    std::optional<CorpusFolder> distillate;
    if (!request.distil.empty()) {
        distillate.emplace(request.distil, fuzzer.runner().operations());
    }
    Campaign campaign = workload_files.empty() ? fuzzer.new_campaign() : Campaign();
    for (const std::string& file : workload_files) {
        const std::vector<Workload> workloads = read_corpus_file(file, fuzzer.runner().operations());
        if (std::ranges::all_of(workloads, [](const Workload& each) { return each.steps().empty(); })) {
            throw InputError("{} has no operation that this verbsim knows", file);
        }
        campaign.offer(workloads);
    }
    const CampaignResult& result = fuzzer.search(
        campaign, {.seconds = request.seconds.value_or(usual_seconds), .keeps_to_offered = !workload_files.empty()});
    verdict.schedules = result.schedules;
    verdict.seconds = result.seconds;
    verdict.interrupted = interrupted();
    for (const Discovery& limit : result.limits) {
        fuzzer.report_limit(limit, verdict);
    }
    for (const Discovery& discovery : result.discoveries) {
        if (std::optional<Reported> entry = fuzzer.report(discovery, shrinking_seconds, verdict)) {
            entry->found_after_seconds = discovery.seconds;
            verdict.findings.push_back(std::move(*entry));
        }
    }
    verdict.notes.push_back(fmt::format("The corpus has {}, which reach {}.", counted(result.corpus.size(), "workload"),
                                        counted(result.features, "feature")));
    if (distillate) {
        const std::vector<Workload> few =
            distilled(fuzzer.runner(), result.corpus, starting_corpus(fuzzer.runner().operations()));
        distillate->add(few);
        verdict.notes.push_back(fmt::format("Wrote {} to {}.", counted(few.size(), "workload"), request.distil));
    }
    if (result.corpus.empty() && !verdict.interrupted) {
        verdict.incomplete.emplace_back("No workload ran to its end. Give --seconds a larger number.");
    }
    return verdict;
}

}  // namespace verbsim::sim
