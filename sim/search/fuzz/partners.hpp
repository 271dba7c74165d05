// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <functional>
#include <optional>
#include <set>
#include <vector>

#include "core/engine/task.hpp"
#include "sim/search/fuzz/workload.hpp"

namespace verbsim::sim {

/// Which of a workload's steps could be made to race. All are positions in the workload.
struct Pairing {
    /// In the order in which they started.
    std::vector<int> order;
    std::vector<int> aimed;
    std::vector<int> partners;
};

/// Follows one run to find the aim's partners: code elsewhere that uses the locks, counts and completions that the aim
/// uses. A missing wait or lock does its harm in such code, which no list of callers leads to.
class PartnerLog {
public:
    struct Result {
        Pairing pairing;
        /// Where partners have touched those objects, and just after: while the aim could run, and at any time.
        std::set<Site> concurrent_sites;
        std::set<Site> sites;
    };

    /// The workload must last until `finish`.
    void begin(const Workload& workload);
    /// The task is about to take its step, and the calls below are about it.
    void on_step(const engine::Task& task, bool is_under_test);
    void on_block(Site site) { events_.push_back(event(site, nullptr, true)); }
    /// As in `StepObserver`.
    void on_workload_step(int position);

    [[nodiscard]] Result finish(const std::function<bool(Site)>& is_in_aim) const;

private:
    struct Event {
        Site site;
        const void* object;
        std::uint32_t task;
        /// The step that the task is taking or, for a worker, the latest to have started. -1 for none.
        std::int16_t position;
        bool is_block;
        /// The task is the only one of the workload's.
        bool is_alone;
    };

    Event event(Site site, const void* object, bool is_block);

    const Workload* workload_ = nullptr;
    std::uint32_t task_ = 0;
    /// By task, with none for a worker.
    std::vector<std::optional<int>> positions_;
    int latest_position_ = -1;
    std::vector<int> order_;
    std::vector<Event> events_;
};

}  // namespace verbsim::sim
