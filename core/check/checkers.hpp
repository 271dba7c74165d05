// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <vector>

#include "core/check/memory/access_sites.hpp"
#include "core/engine/observer.hpp"

namespace verbsim::check {

/// Connects an engine to the checkers, and holds their settings and what they pass out of a run.
/// It is host memory. A machine has one, which must exist before any task runs.
class Checkers final : public engine::Observer {
public:
    Checkers();
    Checkers(const Checkers&) = delete;
    Checkers& operator=(const Checkers&) = delete;
    ~Checkers() override;

    static Checkers& active() { return *active_; }

    /// Which accesses are switch points. Change it only between runs.
    AccessSites sites;
    /// The race detector runs. It must agree with the engine's option of the same name.
    bool trace_order = false;
    bool report_races = false;

    /// Filled by a run, for whoever drives the machine to learn from and clear. They may repeat themselves.
    std::vector<Site> racing_sites_seen;
    std::vector<Site> unseen_sites_met;

    void on_unseen_site(Site site);

    void on_exit(engine::Task& task) override;
    void on_booted() override;
    bool find_deadlock(std::span<engine::Task* const> tasks) override;
    void on_stall(engine::Stall stall, std::span<engine::Task* const> tasks) override;
    void on_fault(const engine::Fault& fault, const engine::Task& task) override;
    void on_step(engine::Task& task) override;
    void on_handover(const engine::Task* from, engine::Task& to) override;

private:
    static inline Checkers* active_ = nullptr;
};

}  // namespace verbsim::check
