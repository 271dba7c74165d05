// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/search/fault_sweep.hpp"

#include <algorithm>

#include "core/base/text.hpp"
#include "sim/search/batch.hpp"
#include "sim/search/search.hpp"
#include "sim/search/strategies/random_walk.hpp"
#include "sim/session/injection.hpp"
#include "sim/support/interrupt.hpp"
#include "sim/support/strings.hpp"

namespace verbsim::sim {
namespace {

using kernel::faults::Type;

/// Runs the schedule with no preemption, for 0, or a random one.
Session::Outcome run_numbered(Session& session, std::uint64_t seed, std::uint64_t number) {
    if (number == 0) {
        return session.rerun({seed, {}, {}});
    }
    RandomWalk strategy;
    return session.run(strategy, seed, false);
}

/// What follows a failed call is much the same in any schedule. What follows the others is a race.
std::uint64_t schedules_for(Type type) {
    return type == Type::removal || type == Type::spurious_interrupt ? 5 : 2;
}

}  // namespace

FaultSweep::FaultSweep(Session& session, SearchOptions options, Effort effort, int shallow_image)
    : session_(session), options_(std::move(options)), effort_(effort), shallow_image_(shallow_image) {
    // A finding that an earlier fault showed must not end the search for this one.
    options_.ends_search = [this, ends = std::move(options_.ends_search)](const Finding& finding) {
        return ends && ends(finding) && !found_.contains(key_of(finding));
    };
}

std::vector<FaultSweep::Fault> FaultSweep::find_points(SearchResult& result) {
    const std::uint64_t schedules = effort_ == Effort::search ? 16 : 2;
    const Injection census(std::nullopt, shallow_image_);
    std::vector<Fault> points;
    std::set<std::uint64_t> known;
    for (std::uint64_t number = 0; number < schedules; ++number, ++result.schedules) {
        run_numbered(session_, mix(options_.seed, number), number);
        std::copy_if(census.plan().points.begin(), census.plan().points.end(), std::back_inserter(points),
                     [&](const Fault& point) { return known.insert(point.point).second; });
    }
    return points;
}

SearchResult FaultSweep::sample(const Fault& fault) {
    SearchResult result;
    for (std::uint64_t number = 0; number < schedules_for(fault.type) && !result.stopped; ++number) {
        const std::uint64_t seed = mix(options_.seed, number);
        collect(run_numbered(session_, seed, number), seed, session_, options_, result);
        ++result.schedules;
    }
    return result;
}

void FaultSweep::inject(const Fault& fault, SearchResult& total) {
    const Injection injection(fault, shallow_image_);
    SearchResult result = sample(fault);
    if (effort_ == Effort::search && !result.stopped) {
        SearchResult searched = search(session_, options_);
        result.schedules += searched.schedules;
        result.stopped = searched.stopped;
        result.accepted = std::move(searched.accepted);
        result.gaps.add(searched.gaps);
        total.nondeterministic = searched.nondeterministic;
        std::move(searched.hits.begin(), searched.hits.end(), std::back_inserter(result.hits));
    }
    ++faults_;
    ++faults_by_type_[static_cast<std::size_t>(fault.type)];
    total.schedules += result.schedules;
    total.stopped = result.stopped;
    total.gaps.add(result.gaps);
    if (result.accepted) {
        total.accepted = std::move(result.accepted);
        total.accepted->fault = {fault, shallow_image_};
    }
    for (Hit& hit : result.hits) {
        if (found_.insert(hit.key).second) {
            hit.schedule.fault = {fault, shallow_image_};
            total.hits.push_back(std::move(hit));
        }
    }
}

SearchResult FaultSweep::run() {
    SearchResult total;
    for (const Fault& last : find_points(total)) {
        for (const Visit visit : {Visit::first, Visit::second, Visit::last}) {
            const std::uint32_t least = static_cast<std::uint32_t>(visit) + 1;
            if (total.stopped || total.nondeterministic || interrupted()) {
                return total;
            }
            if (last.visit >= least && tried_.emplace(last.point, visit).second) {
                inject({last.type, last.point, visit == Visit::last ? last.visit : least}, total);
            }
        }
    }
    return total;
}

std::string FaultSweep::summary() const {
    if (faults_ == 0) {
        return "--faults met no call that can be made to fail.";
    }
    std::vector<std::string> parts;
    for (std::size_t type = 0; type < faults_by_type_.size(); ++type) {
        if (faults_by_type_[type] != 0) {
            parts.push_back(fmt::format("{} {}", kernel::faults::type_names[type], faults_by_type_[type]));
        }
    }
    return fmt::format(
        "--faults injected {}, one at a time ({}). It takes each distinct call site and stack on its first, second and "
        "last visit, not every call.",
        counted(faults_, "fault"), join(parts, ", "));
}

}  // namespace verbsim::sim
