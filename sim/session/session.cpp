// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/session/session.hpp"

#include <algorithm>
#include <cstdlib>

#include "core/base/text.hpp"
#include "core/check/gaps.hpp"
#include "core/check/report.hpp"
#include "core/engine/deterministic/engine.hpp"
#include "core/kernel/lib/printk.hpp"
#include "sim/session/injection.hpp"
#include "sim/session/replay.hpp"
#include "sim/session/typical_walk.hpp"
#include "sim/setup/fabric_option.hpp"
#include "sim/workloads/conform/suite.hpp"
#include "sim/workloads/init/builtin_core.hpp"
#include "sim/workloads/init/cards.hpp"
#include "sim/workloads/init/linux_core.hpp"
#include "sim/workloads/iwpmd/daemon.hpp"

namespace verbsim::sim {
namespace {

constexpr std::size_t most_findings = 5000;
constexpr engine::Nanoseconds longest_case_ns = 3'600'000'000'000;
constexpr std::size_t most_log_lines = 100'000;

/// Puts the schedule's fault in force, if it has one.
std::optional<Injection> injection_for(const Schedule& schedule) {
    if (!schedule.fault) {
        return std::nullopt;
    }
    return std::optional<Injection>(std::in_place, schedule.fault->fault, schedule.fault->shallow_image);
}

std::optional<Evidence> present_strike() {
    const kernel::faults::Plan* plan = kernel::faults::plan;
    return plan != nullptr && plan->strike ? std::optional(Evidence{plan->story, *plan->strike}) : std::nullopt;
}

}  // namespace

Session::Session(Setup setup)
    : setup_(with_usual_devices(with_diffs_read(std::move(setup)))),
      machine_(*this, setup_.checks),
      deterministic_(setup_.threaded ? nullptr : std::make_unique<engine::DeterministicEngine>(checkers_)),
      threaded_(setup_.threaded ? std::make_unique<engine::ThreadedEngine>(checkers_) : nullptr),
      devices_(choose_devices(setup_.devices, !setup_.linux_tree.empty())),
      core_(choose_core(setup_, devices_)),
      targets_(load_targets(core_, setup_, devices_)) {
    checkers_.report_races = setup_.report_races;
    machine_.logging = false;
    // A driver's watchdog would keep a hung case going for seconds of real time, up to the limit of steps.
    if (deterministic_ && setup_.step_limit == 0 && !setup_.targets.empty() &&
        setup_.targets.back() == suite_folder()) {
        deterministic_->time_limit = longest_case_ns;
    }
    if (core_.tree() == nullptr) {
        register_builtin_core();
    }
    if (!devices_.empty() || core_.tree() != nullptr) {
        load_models(devices_);
        bring_up_devices();
    }
    if (!setup_.fabric.empty()) {
        kernel::fabric::preset_faults(read_fabric_option(setup_.fabric));
    }
    machine_.search_stacks = &search_stacks_.emplace(History::Scope::schedule, boot_history_);
    machine_.snapshot();
}

Session::~Session() = default;

void Session::bring_up_devices() {
    TypicalWalk strategy;
    strategy.begin(0);
    const auto first_task = [](void* argument) {
        auto& self = *static_cast<Session*>(argument);
        self.failed_module_ = start_linux(self.core_);
        if (self.failed_module_ == nullptr) {
            self.failed_device_ = boot(self.engine(), self.devices_);
        }
        self.has_booted_ = self.failed_module_ == nullptr && self.failed_device_ == nullptr;
    };
    has_booted_ = false;
    const std::uint64_t step_limit = std::exchange(setup_.step_limit, 0);
    machine_.history = boot_history_.get();
    run_first_task("insmod", first_task, strategy, 0, true);
    machine_.history = nullptr;
    setup_.step_limit = step_limit;
    // A patch to a tree can be at fault here as well as later.
    if (core_.tree() != nullptr && (failed_device_ == nullptr || failed_device_->name.empty())) {
        keep_boot_result();
        return;
    }
    if (!findings_.empty()) {
        throw InputError("the devices cannot be brought up: {}", findings_.front().summary);
    }
    if (const std::vector<check::Gap> gaps = check::gaps();
        !gaps.empty() && gaps.front().type == check::Gap::Type::limit) {
        throw InputError("the devices cannot be brought up: {}", gaps.front().sentence);
    }
    if (failed_device_ != nullptr) {
        throw InputError(
            "the device {} cannot be registered{}", failed_device_->source,
            failed_device_->name.empty() ? "" : "; does an earlier one have the name " + failed_device_->name + "?");
    }
}

void Session::keep_boot_result() {
    boot_findings_ = findings_;
    boot_keys_ = keys_;
    if (has_booted_) {
        return;
    }
    for (const check::Gap& gap : check::gaps()) {
        boot_gaps_.add({.failures = {gap.sentence}});
    }
    if (failed_module_ != nullptr) {
        boot_gaps_.failures.push_back(
            fmt::format("{} does not boot, since the init function of {} fails.", core_.name(), failed_module_->name));
    } else if (failed_device_ != nullptr) {
        boot_gaps_.failures.push_back(
            fmt::format("{} fails to add the device {}.", core_.name(), failed_device_->source));
    } else if (findings_.empty() && boot_gaps_.failures.empty()) {
        boot_gaps_.failures.push_back(fmt::format("{} does not finish booting.", core_.name()));
    }
}

Session::Outcome Session::run(engine::Strategy& strategy, std::uint64_t seed, bool detect_races) {
    machine_.reset();
    set_parameters(declared_, late_parameters_);
    if (after_reset) {
        after_reset();
    }
    findings_ = boot_findings_;
    keys_ = boot_keys_;
    gaps_ = boot_gaps_;
    finished_ = false;
    if (kernel::faults::Plan* plan = kernel::faults::plan) {
        *plan = {plan->fault, plan->shallow_image, plan->is_for_workload};
    }
    strategy.begin(seed);
    const unsigned stale_loads = bit_of(engine::Deviation::Kind::stale_load);
    if (!setup_.reorders) {
        strategy.deviations &= ~(stale_loads | bit_of(engine::Deviation::Kind::posted_write));
    }
    traces_order_ = checkers_.begin_run(detect_races, !threaded_ && (strategy.deviations & stale_loads) != 0);
    const auto first_task = [](void* argument) {
        auto& self = *static_cast<Session*>(argument);
        if (self.setup_.iwpmd) {
            start_iwpmd(*self.setup_.iwpmd);
        }
        load_and_unload(self.engine(), self.targets_, self.devices_, self.while_loaded);
        self.finished_ = true;
    };
    const engine::RunResult& result = run_first_task("insmod", first_task, strategy, seed, false);
    collect_gaps();
    has_run_ = true;
    return {result, findings_, gaps_};
}

void Session::collect_gaps() {
    // Giving up is no failure, and what comes after it is no guide.
    const bool may_give_up = kernel::faults::struck() || engine().timed_out_early();
    gaps_.knows_devices = finished_ && !may_give_up;
    for (check::Gap& gap : check::gaps()) {
        const auto expects_it = [&](const Target& target) {
            return target.image == gap.image &&
                   std::count(target.expected_errors.begin(), target.expected_errors.end(), gap.error) != 0;
        };
        if (gap.type == check::Gap::Type::limit) {
            gaps_.met_limit = true;
        } else if (may_give_up || std::any_of(targets_.begin(), targets_.end(), expects_it)) {
            continue;
        }
        if (gap.type == check::Gap::Type::failure && gap.error != 0 && !checkers_.premises.empty() && !fails_anyway_) {
            // As a finding it gets a schedule, and the account of the reordering or the like that led to it.
            check::report({.kind = Kind::warning, .summary = gap.sentence.substr(0, gap.event_length) + "."});
        } else if (gap.type != check::Gap::Type::no_device) {
            fails_anyway_ = fails_anyway_ || !has_run_;
            gaps_.failures.push_back(std::move(gap.sentence));
        } else if (gaps_.knows_devices) {
            gaps_.without_device.push_back(std::move(gap.sentence));
        }
    }
}

engine::DrivenEngine& Session::engine() const {
    return threaded_ ? static_cast<engine::DrivenEngine&>(*threaded_) : *deterministic_;
}

const engine::RunResult& Session::run_first_task(std::string_view name, void (*body)(void*), engine::Strategy& strategy,
                                                 std::uint64_t seed, bool boots) {
    if (threaded_) {
        static const engine::RunResult no_schedule;
        boots ? threaded_->boot({name, body, this}) : threaded_->run({name, body, this}, seed);
        return no_schedule;
    }
    return deterministic_->run({name, body, this}, strategy,
                               {.seed = seed,
                                .step_limit = setup_.step_limit != 0 ? setup_.step_limit : engine::default_step_limit,
                                .race_timeouts = setup_.race_timeouts,
                                .trace_order = traces_order_,
                                .boot = boots});
}

void Session::set_parameter(const Parameter& setting) {
    std::vector<Module> modules;
    for (const Target& target : targets_) {
        modules.push_back(target.module);
    }
    declared_ = declared_parameters(core_.modules(), modules);
    set_parameters(declared_, {setting});
    std::erase_if(late_parameters_, [&](const Parameter& old) { return old.name == setting.name; });
    late_parameters_.push_back(setting);
    std::erase_if(setup_.parameters, [&](const Parameter& old) { return old.name == setting.name; });
    setup_.parameters.push_back(setting);
}

void Session::use_sites(const std::vector<Site>& racing_sites) {
    checkers_.sites = {};
    for (const Site site : racing_sites) {
        checkers_.sites.raise(site, check::AccessSites::State::racing);
    }
}

Session::Outcome Session::rerun(const Schedule& schedule) {
    use_sites(schedule.racing_sites);
    const std::optional<Injection> injection = injection_for(schedule);
    Replay replay(schedule.decisions);
    return run(replay, schedule.seed, false);
}

std::shared_ptr<Recording> Session::record(engine::Strategy& strategy, std::uint64_t seed) {
    auto recording = std::make_shared<Recording>();
    recording_ = recording.get();
    recording->history = History(setup_.threaded ? History::Scope::threads : History::Scope::schedule, boot_history_);
    machine_.history = &recording->history;
    machine_.logging = true;
    const Outcome outcome = run(strategy, seed, false);
    kernel::flush_log();
    machine_.logging = false;
    machine_.history = nullptr;
    recording_ = nullptr;

    recording->schedule = {seed, checkers_.sites.racing(), outcome.result.decisions()};
    if (const kernel::faults::Plan* plan = kernel::faults::plan; plan != nullptr && plan->fault) {
        recording->schedule.fault = {*plan->fault, plan->shallow_image};
        recording->strike = present_strike();
    }
    recording->findings = outcome.findings;
    recording->gaps = outcome.gaps;
    recording->steps = outcome.result.steps;
    recording->preemptions = outcome.result.preemptions;
    return recording;
}

std::shared_ptr<Recording> Session::record(const Schedule& schedule) {
    use_sites(schedule.racing_sites);
    const std::optional<Injection> injection = injection_for(schedule);
    Replay replay(schedule.decisions);
    return record(replay, schedule.seed);
}

int Session::on_finding(Finding&& finding) {
    const FindingKey key = key_of(finding);
    const auto known = std::find(keys_.begin(), keys_.end(), key);
    const auto position = static_cast<int>(known - keys_.begin());
    if (known != keys_.end()) {
        return position;
    }
    if (findings_.size() >= most_findings && predicts_hang(finding.kind)) {
        return position - 1;
    }
    keys_.push_back(key);
    if (std::optional<Evidence> strike = present_strike()) {
        finding.summary += fmt::format(" Before that, {}.", strike->text);
        finding.evidence.push_back(std::move(*strike));
    }
    if (on_new_finding) {
        on_new_finding(finding);
    }
    findings_.push_back(std::move(finding));
    return position;
}

void Session::on_log(int level, std::uint64_t time_ns, std::string_view line) {
    if (on_log_line) {
        on_log_line(time_ns, line);
    }
    if (recording_ == nullptr || while_loaded) {
        return;
    }
    if (recording_->log.size() < most_log_lines) {
        recording_->log.push_back({level, time_ns, std::string(line)});
    } else {
        ++recording_->dropped_log_lines;
    }
}

void Session::on_arena_full() {
    gaps_.met_limit = true;
    gaps_.failures = {fmt::format(
        "verbsim's own records of locks, tasks and objects have filled their limit of {} MiB. Test with fewer of them.",
        machine_.arena.capacity() >> 20U)};
    engine().halt();
    std::abort();
}

}  // namespace verbsim::sim
