// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/search/fuzz/trial.hpp"

#include <algorithm>
#include <cstring>

#include "core/abi/module.h"
#include "sim/session/injection.hpp"
#include "sim/workloads/fuzz/step_observer.hpp"

namespace verbsim::sim {

class TrialRunner::Observing final : public Stalling, public BlockObserver, public StepObserver {
public:
    Observing(TrialRunner& runner, const Trial& trial, const Survey& survey)
        : Stalling(trial.plan),
          runner_(runner),
          feedback_(survey.feedback),
          partners_(survey.partners),
          lists_stops_(survey.places) {}

    engine::Task* pick(const engine::Choice& choice) override {
        engine::Task* best = Stalling::pick(choice);
        const bool is_under_test = runner_.is_under_test(best->step.call.site);
        if (is_under_test) {
            observe(*best);
        }
        if (partners_ != nullptr) {
            partners_->on_step(*best, is_under_test);
        }
        last_block = best == choice.previous ? last_block : 0;
        return best;
    }

    void on_block(Site site, std::uint64_t edge) override {
        if (feedback_ != nullptr) {
            feedback_->on_block(site, edge);
        }
    }

    void on_workload_step(int position) override {
        if (partners_ != nullptr) {
            partners_->on_workload_step(position);
        }
    }

private:
    void note(std::uint64_t kind, Site first, Site second) {
        if (feedback_ != nullptr) {
            feedback_->on_feature(mix(first + kind, second));
        }
    }

    void observe(const engine::Task& task) {
        const engine::Step& step = task.step;
        note(0, 0, step.call.site);
        if (step.action == engine::Action::lock) {
            Site& outer = entry_for(outer_locks_, task);
            task.locks_held != 0 ? note(1, outer, step.call.site) : void(outer = step.call.site);
        }
        if (lists_stops_) {
            runner_.stops_.note(task);
        }
        // Which task had a lock last says little, and there are very many such pairs.
        if (step.action == engine::Action::plain_read || step.action == engine::Action::plain_write) {
            if (const Site other = plain_accesses_.note(task); other != 0 && feedback_ != nullptr) {
                note(2, other, step.call.site);
                feedback_->on_race(other, step.call.site);
            }
        }
    }

    TrialRunner& runner_;
    Feedback* feedback_;
    PartnerLog* partners_;
    bool lists_stops_;
    /// By task: where it took the first of the locks that it holds.
    std::vector<Site> outer_locks_;
    Stops plain_accesses_;
};

TrialRunner::TrialRunner(Session& session)
    : session_(session), interpreter_(session.targets().back()), operations_(operations_of(interpreter_.module)) {
    if (const Module* vmlinux = session.core().module_named("vmlinux")) {
        vmlinux_ = vmlinux->image_index;
    }
}

bool TrialRunner::is_under_test(Site site) const {
    const int image = machine().image_of(site);
    // The built-in core is in no image.
    return image < 0 ? vmlinux_ < 0 && site != 0 : image != vmlinux_ && image != interpreter_.module.image_index;
}

Session::Outcome TrialRunner::run(const Workload& workload, const Trial& trial, const Survey& survey) {
    const verbsim_parameter& steps = *interpreter_.module.parameters.front();
    session_.after_reset = [&] {
        std::memcpy(steps.value, workload.steps().data(), workload.steps().size_bytes());
        *steps.count = static_cast<unsigned>(workload.steps().size_bytes() / sizeof(short));
    };
    if (survey.places) {
        stops_ = {};
    }
    Observing strategy(*this, trial, survey);
    if (trial.races_timeouts || trial.reorders) {
        using Kind = engine::Deviation::Kind;
        strategy.follow(DeviationPlan(trial.reorders ? Kind::stale_load : Kind::timeout, trial.seed));
    }
    std::optional<Injection> injection;
    if (trial.fault || survey.places) {
        injection.emplace(trial.fault, -1, true);
    }
    if (survey.partners != nullptr) {
        survey.partners->begin(workload);
    }
    strategy.known_edges = survey.known_edges;
    block_observer = &strategy;
    step_observer = &strategy;
    const Session::Outcome outcome = session_.run(strategy, trial.seed, survey.races);
    block_observer = nullptr;
    step_observer = nullptr;
    session_.after_reset = nullptr;
    const auto is_elsewhere = [this](Site site) { return !is_under_test(site); };
    std::erase_if(session_.checkers().racing_sites_seen, is_elsewhere);
    if (survey.places && !trial.fault) {
        fault_points_.clear();
        for (std::size_t index = 0; index < injection->plan().points.size(); ++index) {
            FaultPoint point{injection->plan().points[index], injection->plan().stacks[index]};
            std::erase_if(point.stack, is_elsewhere);
            // The built-in core has no frames to show.
            if (!point.stack.empty() || vmlinux_ < 0) {
                fault_points_.push_back(std::move(point));
            }
        }
    }
    return outcome;
}

}  // namespace verbsim::sim
