// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "sim/search/fuzz/workload.hpp"
#include "sim/session/session.hpp"

namespace verbsim::sim {

/// A way to schedule a workload that still means much the same after the workload or the code has changed a little.
///
/// Tasks run by random priorities, each until it blocks. A task that comes to one of the stalls waits there until all
/// others are blocked, as in DataCollider (Erickson and others, OSDI 2010). A run has tens of thousands of steps but
/// few places, so drawing a place finds a narrow window far sooner than drawing a step does.
struct Trial {
    struct Stall {
        /// 0 for none.
        Site site = 0;
        /// From 1; 0 for every visit.
        std::uint32_t visit = 0;
    };

    std::uint64_t seed = 0;
    std::array<Stall, 2> stalls{};
    /// The running task draws a new priority at one step in this many; 0 for never.
    std::uint32_t shuffle_period = 0;
    /// Alarms that are due within a few ticks race with all tasks, only with those that are stalled, or with none.
    enum class Alarms : std::uint8_t { wait, pass_stalled_tasks, race } alarms = Alarms::wait;
    /// The workload's waits may time out early.
    bool races_timeouts = false;
    /// Loads in the user's code, and in patched files, may see old values.
    bool reorders = false;
    std::optional<kernel::faults::Fault> fault = {};
};

/// Is told what a run reaches.
class Feedback {
public:
    virtual ~Feedback() = default;
    /// An edge between blocks, an order of two locks, or a pair of steps that conflict.
    virtual void on_feature(std::uint64_t feature) = 0;
    virtual void on_block(Site site) = 0;
};

/// Runs workloads in a session whose last target is the interpreter.
class TrialRunner {
public:
    /// A place at which a task could have been stalled.
    struct Stop {
        std::uint32_t visits = 0;
        /// Another task had touched the same object before, or did so later.
        bool conflicts = false;
    };

    /// A call that could have been made to fail.
    struct FaultPoint {
        /// With its last visit.
        kernel::faults::Fault fault;
        /// Those of its return addresses that are under test, innermost first.
        std::vector<Site> stack;
    };

    /// What a run is to find out beside its findings.
    struct Survey {
        /// The race detector runs, so that the accesses that race can be switch points in later runs.
        bool races = false;
        /// It lists `stops()` and, if it has no fault, `fault_points()`.
        bool places = false;
        Feedback* feedback = nullptr;
    };

    explicit TrialRunner(Session& session);

    [[nodiscard]] Session& session() const { return session_; }
    [[nodiscard]] const Operations& operations() const { return operations_; }

    Session::Outcome run(const Workload& workload, const Trial& trial, const Survey& survey);
    /// Those of the last run that listed them, in the RDMA core and its drivers.
    [[nodiscard]] const std::unordered_map<Site, Stop>& stops() const { return stops_; }
    [[nodiscard]] const std::vector<FaultPoint>& fault_points() const { return fault_points_; }
    /// Whether the code is the RDMA core's or a driver's, and neither the rest of the kernel's nor the interpreter's.
    [[nodiscard]] bool is_under_test(Site site) const;

private:
    class Stalling;

    Session& session_;
    const Target& interpreter_;
    Operations operations_;
    int vmlinux_ = -1;
    std::unordered_map<Site, Stop> stops_;
    std::vector<FaultPoint> fault_points_;
};

}  // namespace verbsim::sim
