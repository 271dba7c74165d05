// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <array>
#include <unordered_map>

#include "sim/search/strategies/random_walk.hpp"

/// Tasks run by random priorities, each until it blocks. A task that comes to a stall waits there until all others are
/// blocked, as in DataCollider (Erickson and others, OSDI 2010). A long run has tens of thousands of steps but few
/// places, so drawing a place finds a narrow window far sooner than drawing a step does.
namespace verbsim::sim {

/// It still means much the same after the workload or the code has changed a little.
struct StallPlan {
    struct Stall {
        /// 0 for none.
        Site site = 0;
        /// From 1; 0 for every visit.
        std::uint32_t visit = 0;
    };

    /// What the alarms that are due within a few ticks may overtake.
    enum class Alarms : std::uint8_t { nothing, stalled_tasks, any_task };

    std::array<Stall, 2> stalls{};
    /// The running task draws a new priority at one step in this many; 0 for never.
    std::uint32_t shuffle_period = 0;
    Alarms alarms = Alarms::nothing;

    /// One with no stall.
    template <class Generator>
    static StallPlan drawn(Generator& random) {
        constexpr std::array<std::uint32_t, 8> periods{0, 0, 0, 0, 0, 8, 64, 512};
        return {{},
                periods[random.below(periods.size())],
                random.below(8) == 0 ? Alarms::any_task : static_cast<Alarms>(random.below(2))};
    }
};

/// The places at which a task could have been stalled.
class Stops {
public:
    struct Stop {
        std::uint32_t visits = 0;
        /// Another task had touched the same object just before, or did so next.
        bool conflicts = false;
    };

    /// The task is about to take its step. Gives the site of the step that this one conflicts with, or 0.
    Site note(const engine::Task& task);

    std::unordered_map<Site, Stop> by_site;

private:
    struct Touch {
        std::uint32_t task = 0;
        engine::Step step;
    };

    std::unordered_map<const void*, Touch> touches_;
};

/// Follows a plan.
class Stalling : public SeededStrategy {
public:
    explicit Stalling(const StallPlan& plan = {}) : plan_(plan) { fuses_unlocks = false; }

    void begin(std::uint64_t seed) override;
    engine::Task* pick(const engine::Choice& choice) override;

protected:
    StallPlan plan_;

private:
    bool stalls_here(const engine::Task& task);

    std::array<std::uint32_t, 2> visits_{};
    /// Stalled tasks have negative priorities, and those that have yielded lower ones than are likely to be drawn.
    std::int64_t lowest_ = 0;
    std::int64_t lowest_unstalled_ = 0;
};

/// What earlier runs have shown of their stops, in order of site.
using KnownStops = std::vector<std::pair<Site, Stops::Stop>>;

void add_stops(const Stops& stops, KnownStops& known);

/// Draws a plan for each run, mostly with stalls at places that conflict.
class RandomStalling final : public Stalling {
public:
    explicit RandomStalling(const KnownStops& stops) : stops_(stops) {}

    void begin(std::uint64_t seed) override;

private:
    StallPlan::Stall draw_stall();

    const KnownStops& stops_;
};

}  // namespace verbsim::sim
