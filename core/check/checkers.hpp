// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <memory>
#include <vector>

#include "core/check/memory.hpp"
#include "core/check/memory/access_sites.hpp"
#include "core/check/premise.hpp"
#include "core/engine/observer.hpp"

namespace verbsim::check {

class WeakMemory;
struct Races;

/// Connects an engine to the checkers, and holds their settings and what they pass out of a run.
/// It is host memory. A machine has one, which must exist before any task runs.
class Checkers final : public engine::Observer {
public:
    Checkers();
    Checkers(const Checkers&) = delete;
    Checkers& operator=(const Checkers&) = delete;
    ~Checkers() override;

    static Checkers& active() { return *active_; }

    /// Before each run. Gives the engine's option `trace_order`.
    bool begin_run(bool detects_races, bool reorders);

    /// Which accesses are switch points. Change it only between runs.
    AccessSites sites;
    /// The race detector runs.
    bool trace_order = false;
    bool report_races = false;
    std::shared_ptr<Races> races;
    /// Null in a run that is sequentially consistent.
    WeakMemory* weak_memory = nullptr;
    /// If set, it is told of each access by a module, until the end of the run.
    void (*access_watcher)(const void* address, std::size_t bytes, Access access, Call call) = nullptr;
    /// What an access needs to pass all of those by. Whoever starts to observe calls `update_exemption`.
    AccessSites::Exemption exemption = AccessSites::never;
    /// The latest of this run.
    std::vector<Premise> premises;

    /// Filled by a run, for whoever drives the machine to learn from and clear. They may repeat themselves.
    std::vector<Site> racing_sites_seen;
    std::vector<Site> unseen_sites_met;
    bool has_seen_marked_access = false;

    void on_unseen_site(Site site);
    void update_exemption();

    void on_exit(engine::Task& task) override;
    void on_booted() override;
    bool find_deadlock(std::span<engine::Task* const> tasks) override;
    void on_stall(engine::Stall stall, std::span<engine::Task* const> tasks) override;
    void on_fault(const engine::Fault& fault, const engine::Task& task) override;
    void on_step(engine::Task& task) override;
    void on_handover(const engine::Task* from, engine::Task& to) override;

private:
    std::unique_ptr<WeakMemory> kept_weak_memory_;
    bool detects_races_ = false;
    static inline Checkers* active_ = nullptr;
};

}  // namespace verbsim::check
