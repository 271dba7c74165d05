// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "sim/module/block_counters.hpp"
#include "sim/search/fuzz/partners.hpp"
#include "sim/search/strategies/stalling.hpp"
#include "sim/session/session.hpp"

namespace verbsim::sim {

/// A way to run a workload.
struct Trial {
    std::uint64_t seed = 0;
    StallPlan plan = {};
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
    /// A step, an order of two locks, or a pair of steps that conflict.
    virtual void on_feature(std::uint64_t feature) = 0;
    /// `edge` is a hash of the block and the one before it.
    virtual void on_block(Site site, std::uint64_t edge) = 0;
    /// Two tasks have made these plain accesses to one object, one after the other, at places that are known to race.
    virtual void on_race(Site /*first*/, Site /*second*/) {}
};

/// Runs workloads in a session whose last target is the interpreter.
class TrialRunner {
public:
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
        const KnownHashes* known_edges = nullptr;
        /// It is told of all but the blocks.
        PartnerLog* partners = nullptr;
    };

    explicit TrialRunner(Session& session);

    [[nodiscard]] Session& session() const { return session_; }
    [[nodiscard]] const Operations& operations() const { return operations_; }

    Session::Outcome run(const Workload& workload, const Trial& trial, const Survey& survey);
    /// Those of the last run that listed them, in the RDMA core and its drivers.
    [[nodiscard]] const std::unordered_map<Site, Stops::Stop>& stops() const { return stops_.by_site; }
    [[nodiscard]] const std::vector<FaultPoint>& fault_points() const { return fault_points_; }
    /// Whether the code is the RDMA core's or a driver's, and neither the rest of the kernel's nor the interpreter's.
    [[nodiscard]] bool is_under_test(Site site) const;

private:
    class Observing;

    Session& session_;
    const Target& interpreter_;
    Operations operations_;
    int vmlinux_ = -1;
    Stops stops_;
    std::vector<FaultPoint> fault_points_;
};

}  // namespace verbsim::sim
