// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <set>

#include "sim/search/options.hpp"
#include "sim/session/session.hpp"

namespace verbsim::sim {

/// Injects one fault at a time. A fault point is a call site together with its stack, and is tried on its first, second
/// and last visit: enough to unwind a loop from its start, its middle and its end, at a cost that does not grow with
/// the length of a test. It remembers what it has tried and found, so a later test does neither again.
class FaultSweep {
public:
    enum class Effort : std::uint8_t {
        /// For each fault, the schedule with no preemption and a few random ones.
        sample,
        /// A search with the options.
        search,
    };

    /// Only the innermost frame of `shallow_image`, if that is not -1, tells fault points apart.
    FaultSweep(Session& session, SearchOptions options, Effort effort, int shallow_image = -1);

    /// Sweeps the session as it is set up now. Gives the new findings, each with its fault in its schedule, and stops
    /// after the fault that shows one for which `options.ends_search` is true.
    SearchResult run();

    /// How many faults have been injected.
    [[nodiscard]] std::uint64_t faults() const { return faults_; }
    /// A sentence or two on what has been tried.
    [[nodiscard]] std::string summary() const;

private:
    using Fault = kernel::faults::Fault;
    enum class Visit : std::uint8_t { first, second, last };

    std::vector<Fault> find_points(SearchResult& result);
    void inject(const Fault& fault, SearchResult& total);
    SearchResult sample(const Fault& fault);

    Session& session_;
    SearchOptions options_;
    Effort effort_;
    int shallow_image_;
    std::set<std::pair<std::uint64_t, Visit>> tried_;
    std::set<FindingKey> found_;
    std::uint64_t faults_ = 0;
    std::array<std::uint64_t, kernel::faults::type_names.size()> faults_by_type_{};
};

}  // namespace verbsim::sim
