// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/commands/fuzz/conformance.hpp"

#include <algorithm>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "core/base/random.hpp"
#include "core/base/text.hpp"
#include "sim/commands/conform/catalog.hpp"
#include "sim/commands/findings.hpp"
#include "sim/commands/fuzz/case_order.hpp"
#include "sim/commands/known_findings.hpp"
#include "sim/commands/progress.hpp"
#include "sim/module/block_counters.hpp"
#include "sim/output/comparison_report.hpp"
#include "sim/search/strategies/random_walk.hpp"
#include "sim/support/interrupt.hpp"
#include "sim/support/stopwatch.hpp"
#include "sim/workloads/conform/suite.hpp"

namespace verbsim::sim {
namespace {

struct FailedCase {
    std::string name;
    Hit hit;
    std::string culprit = {};
};

class BlockList final : public BlockObserver {
public:
    void on_block(Site site, std::uint64_t /*edge*/) override {
        if (std::exchange(recent_[site % recent_.size()], site) != site) {
            blocks.insert(site);
        }
    }

    std::unordered_set<Site> blocks;

private:
    std::array<Site, 4093> recent_{};
};

class Conformance {
public:
    Conformance(const Request& request, Setup setup, SessionSlot& slot, Verdict& verdict)
        : request_(request), setup_(std::move(setup)), slot_(slot), verdict_(verdict), known_(request) {
        setup_.targets = {suite_folder()};
        setup_.coverage = true;
    }

    Session& open(const std::vector<Diff>& diffs) {
        setup_.diffs = diffs;
        slot_.reset();
        forget_coverage();
        known_.use_for(slot_.emplace(setup_));
        return *slot_;
    }

    /// Schedule 0 has no preemption.
    std::optional<Hit> run(const std::string& name, std::uint64_t number) {
        slot_->set_parameter({"conform.only", name});
        const std::uint64_t seed = mix(request_.search.seed, number);
        RandomWalk strategy;
        const Session::Outcome outcome = number == 0 ? slot_->rerun({seed}) : slot_->run(strategy, seed, false);
        ++verdict_.schedules;
        // What follows a known bug is mostly its effect.
        if (outcome.findings.empty() || known_.match(outcome.findings.front())) {
            return std::nullopt;
        }
        const Finding& finding = outcome.findings.front();
        return Hit{key_of(finding), finding.kind, false, {seed, {}, outcome.result.decisions()}};
    }

    /// Of the open session, which is the changed tree's.
    std::vector<FailedCase> find_failures(Aim& aim, double seconds) {
        ProgressLine line;
        const Stopwatch stopwatch;
        slot_->set_parameter({"conform.list", "1"});
        std::vector<CaseResult> cases = cases_in(*slot_->record(Schedule{}));
        slot_->set_parameter({"conform.list", "0"});
        std::erase_if(cases, [](const CaseResult& each) { return each.is_long; });
        CaseOrder order(names_of(cases));
        std::vector<FailedCase> failures;
        std::unordered_map<Site, Nearness> nearness_by_block;
        while (order.left() != 0 && stopwatch.seconds() < seconds && !interrupted()) {
            line.show(fmt::format("conform {}: {}", setup_.devices.front(), order.next()));
            BlockList list;
            block_observer = &list;
            const std::optional<Hit> hit = run(order.next(), 0);
            block_observer = nullptr;
            Nearness nearest = Nearness::far;
            for (const Site block : list.blocks) {
                const auto [known, is_new] = nearness_by_block.try_emplace(block);
                known->second = is_new ? aim.nearness(block, slot_->symbols(), true) : known->second;
                nearest = std::max(nearest, known->second);
            }
            if (hit && (nearest != Nearness::far || aim.may_matter_anywhere())) {
                failures.push_back({order.next(), *hit});
            }
            order.pop(nearest);
        }
        if (order.left() != 0) {
            verdict_.notes.push_back(fmt::format("On {}, time ran out before the {} least likely to reach the change.",
                                                 setup_.devices.front(), counted(order.left(), "conformance case")));
        }
        return failures;
    }

    /// The tree's drivers fail some cases by themselves, and some only in a few schedules.
    bool ever_fails(const FailedCase& failure) {
        constexpr std::uint64_t schedules = 40;
        for (std::uint64_t number = 0; number < schedules; ++number) {
            if (run(failure.name, number)) {
                return true;
            }
        }
        return interrupted();
    }

    void report(const FailedCase& failure) {
        slot_->set_parameter({"conform.only", failure.name});
        Verdict own{.findings = record_hits(*slot_, {failure.hit})};
        save_schedules(own, *slot_, request_.out, "conform-" + failure.name);
        Reported& entry = own.findings.front();
        entry.workload = fmt::format("the conformance case {}, on {}\n", failure.name, setup_.devices.front());
        entry.patch = failure.culprit;
        entry.commit_form = commit_form(entry, slot_->symbols());
        verdict_.findings.push_back(std::move(entry));
        verdict_.error = own.error.empty() ? verdict_.error : own.error;
    }

private:
    const Request& request_;
    Setup setup_;
    SessionSlot& slot_;
    Verdict& verdict_;
    KnownFindings known_;
};

}  // namespace

void compare_conformance(const Request& request, Setup setup, const Change& change, Aim& aim, double seconds,
                         SessionSlot& slot, Verdict& verdict) {
    constexpr std::size_t most_reported = 3;
    Conformance suite(request, std::move(setup), slot, verdict);
    const Session& session = suite.open(change.after);
    std::vector<FailedCase> failures = suite.find_failures(aim, seconds);
    aim.note_coverage(session.core());
    if (failures.empty()) {
        return;
    }
    suite.open(change.before);
    std::set<FindingKey> kept;
    std::erase_if(failures, [&](const FailedCase& each) {
        return kept.size() == most_reported || suite.ever_fails(each) || !kept.insert(each.hit.key).second;
    });
    for (FailedCase& failure : failures) {
        failure.culprit = change.first_where([&](const std::vector<Diff>& diffs) {
            suite.open(diffs);
            return suite.ever_fails(failure);
        });
    }
    if (!failures.empty()) {
        suite.open(change.after);
    }
    for (const FailedCase& failure : failures) {
        suite.report(failure);
    }
}

}  // namespace verbsim::sim
