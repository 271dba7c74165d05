// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <memory>
#include <vector>

#include "core/check/checkers.hpp"
#include "core/engine/deterministic/run.hpp"
#include "core/engine/threaded/engine.hpp"
#include "sim/module/core.hpp"
#include "sim/module/parameters.hpp"
#include "sim/module/symbols.hpp"
#include "sim/session/run.hpp"
#include "sim/session/targets.hpp"
#include "sim/workloads/init/lifecycle.hpp"

namespace verbsim::sim {

/// A machine with its targets loaded, on which any number of schedules can be run, each from the same snapshot.
class Session final : Sink {
public:
    /// Throws InputError.
    explicit Session(Setup setup);
    ~Session() override;

    /// What a run gave. It lasts until the next run.
    struct Outcome {
        const engine::RunResult& result;
        /// Once each, in order of discovery.
        const std::vector<Finding>& findings;
        const Gaps& gaps;
    };

    /// Runs one schedule and keeps as little as it can. With `detect_races`, it also learns of racing sites.
    Outcome run(engine::Strategy& strategy, std::uint64_t seed, bool detect_races);
    /// Runs a schedule again, or one like it if its decisions no longer fit. Changes `checkers().sites`.
    Outcome rerun(const Schedule& schedule);

    /// As `run` and `rerun`, keeping everything.
    std::shared_ptr<Recording> record(engine::Strategy& strategy, std::uint64_t seed);
    std::shared_ptr<Recording> record(const Schedule& schedule);

    /// Changes the setup, for all later runs. Throws InputError.
    void set_parameter(const Parameter& setting);

    /// Makes just these plain accesses switch points.
    void use_sites(const std::vector<Site>& racing_sites);

    [[nodiscard]] const Setup& setup() const { return setup_; }
    [[nodiscard]] const Core& core() const { return core_; }
    [[nodiscard]] const std::vector<Target>& targets() const { return targets_; }
    [[nodiscard]] const std::vector<DeviceChoice>& devices() const { return devices_; }
    check::Checkers& checkers() { return checkers_; }
    Symbols& symbols() { return symbols_; }
    [[nodiscard]] engine::DrivenEngine& engine() const;

    /// Called before each run, when the machine is as in the snapshot.
    std::function<void()> after_reset;
    /// Called at the moment of each new finding of a run, while the tasks stand as they were.
    std::function<void(const Finding&)> on_new_finding;
    std::function<void(std::uint64_t time_ns, std::string_view line)> on_log_line;
    /// What the first task does between loading the targets and unloading them. Such a run has no end of its own, so
    /// its recording keeps no log.
    std::function<void()> while_loaded;

private:
    int on_finding(Finding&& finding) override;
    void on_log(int level, std::uint64_t time_ns, std::string_view line) override;
    [[noreturn]] void on_arena_full() override;
    /// Runs `body`, with this session as its argument, as a first task on whichever engine there is. If it
    /// `boots`, the tasks and timers that it leaves stay for the snapshot.
    const engine::RunResult& run_first_task(std::string_view name, void (*body)(void*), engine::Strategy& strategy,
                                            std::uint64_t seed, bool boots);
    /// Adds the mock devices in a run of their own, so that the snapshot has them.
    void bring_up_devices();
    void keep_boot_result();
    /// After a run.
    void collect_gaps();

    Setup setup_;
    Machine machine_;
    check::Checkers checkers_;
    /// One of these two, as the setup says.
    std::unique_ptr<engine::DeterministicEngine> deterministic_;
    std::unique_ptr<engine::ThreadedEngine> threaded_;
    std::vector<DeviceChoice> devices_;
    Core core_;
    std::vector<Target> targets_;
    Symbols symbols_;
    /// Those set since the snapshot. Storing them after each reset is far quicker than taking it again.
    std::vector<Parameter> late_parameters_;
    std::vector<DeclaredParameter> declared_;

    std::shared_ptr<History> boot_history_ = std::make_shared<History>(History::Scope::boot);
    std::optional<History> search_stacks_;
    bool traces_order_ = false;
    std::vector<Finding> findings_;
    std::vector<FindingKey> keys_;
    Gaps gaps_;
    bool has_run_ = false;
    /// An init or probe function failed in the first schedule, and so needs nothing unusual to fail.
    bool fails_anyway_ = false;
    /// The first task has come to its end.
    bool finished_ = false;
    const DeviceChoice* failed_device_ = nullptr;
    const Module* failed_module_ = nullptr;
    /// Every run starts with these, and has no more if they stopped the boot.
    std::vector<Finding> boot_findings_;
    std::vector<FindingKey> boot_keys_;
    Gaps boot_gaps_;
    bool has_booted_ = true;
    Recording* recording_ = nullptr;
};

}  // namespace verbsim::sim
