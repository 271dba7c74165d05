// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/search/fuzz/trial.hpp"

#include <algorithm>
#include <cstring>

#include "core/abi/module.h"
#include "sim/module/coverage.hpp"
#include "sim/search/batch.hpp"
#include "sim/search/strategies/random_walk.hpp"
#include "sim/session/injection.hpp"
#include "sim/session/replay.hpp"

namespace verbsim::sim {

class TrialRunner::Stalling final : public SeededStrategy, public BlockObserver {
public:
    Stalling(TrialRunner& runner, const Trial& trial, const Survey& survey)
        : runner_(runner), trial_(trial), feedback_(survey.feedback), lists_stops_(survey.places) {
        fuses_unlocks = false;
    }

    engine::Task* pick(const engine::Choice& choice) override {
        if (engine::Task* previous = choice.previous) {
            // A long loop that waits for nobody relaxes too, so at first it only lets the others go before it.
            constexpr std::uint32_t relaxes_of_a_wait = 200;
            if (stalls_here(*previous) || choice.previous_relaxed >= relaxes_of_a_wait) {
                previous->priority = --lowest_;
            } else if (choice.previous_relaxed >= relaxes_before_yield) {
                previous->priority = --lowest_unstalled_;
            } else if (trial_.shuffle_period != 0 && random_.below(trial_.shuffle_period) == 0) {
                previous->priority = 0;
            }
        }
        if (engine::Task* last = choice.tasks.back();
            last->id == engine::clock_task_id && trial_.alarms != Trial::Alarms::race) {
            last->priority = trial_.alarms == Trial::Alarms::wait && choice.previous_relaxed == 0 ? INT64_MIN + 1 : 1;
        }
        engine::Task* best = highest(choice.tasks);
        if (best->id == engine::clock_task_id) {
            best->priority = 0;
        } else if (runner_.is_under_test(best->step.call.site)) {
            observe(*best);
        }
        last_block_ = best == choice.previous ? last_block_ : 0;
        return best;
    }

    void on_block(Site site) override {
        if (feedback_ != nullptr) {
            feedback_->on_block(site);
            feedback_->on_feature(fold(std::exchange(last_block_, site) << 20U ^ site));
        }
    }

private:
    struct Touch {
        std::uint32_t task = 0;
        engine::Step step;
    };

    bool stalls_here(const engine::Task& task) {
        // Stalling at every visit of a loop would take as long as the search of a small module.
        constexpr std::uint32_t most_stalls = 64;
        for (std::size_t index = 0; index < visits_.size(); ++index) {
            const Trial::Stall& stall = trial_.stalls[index];
            if (stall.site != 0 && stall.site == task.step.call.site) {
                return ++visits_[index] == stall.visit || (stall.visit == 0 && visits_[index] < most_stalls);
            }
        }
        return false;
    }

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
        Stop* stop = lists_stops_ ? &runner_.stops_[step.call.site] : nullptr;
        if (stop != nullptr) {
            ++stop->visits;
        }
        // Which task had a lock last says little, and there are very many such pairs.
        const bool is_plain = step.action == engine::Action::plain_read || step.action == engine::Action::plain_write;
        if (step.object == nullptr || (stop == nullptr && !is_plain)) {
            return;
        }
        const Touch last = std::exchange(touches_[step.object], {task.id, step});
        if (last.task == 0 || last.task == task.id || !engine::conflict(last.step, step)) {
            return;
        }
        if (stop != nullptr) {
            stop->conflicts = runner_.stops_[last.step.call.site].conflicts = true;
        }
        if (is_plain && !engine::synchronises(last.step.action)) {
            note(2, last.step.call.site, step.call.site);
        }
    }

    TrialRunner& runner_;
    const Trial& trial_;
    Feedback* feedback_;
    bool lists_stops_;
    std::array<std::uint32_t, 2> visits_{};
    /// Stalled tasks have negative priorities, and those that have yielded lower ones than are likely to be drawn.
    std::int64_t lowest_ = 0;
    std::int64_t lowest_unstalled_ = std::int64_t{1} << 32U;
    Site last_block_ = 0;
    /// By task: where it took the first of the locks that it holds.
    std::vector<Site> outer_locks_;
    std::unordered_map<const void*, Touch> touches_;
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
        stops_.clear();
    }
    Stalling strategy(*this, trial, survey);
    if (trial.races_timeouts || trial.reorders) {
        using Kind = engine::Deviation::Kind;
        strategy.follow(DeviationPlan(trial.reorders ? Kind::stale_load : Kind::timeout, trial.seed));
    }
    std::optional<Injection> injection;
    if (trial.fault || survey.places) {
        injection.emplace(trial.fault, -1, true);
    }
    block_observer = &strategy;
    const Session::Outcome outcome = session_.run(strategy, trial.seed, survey.races);
    block_observer = nullptr;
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
