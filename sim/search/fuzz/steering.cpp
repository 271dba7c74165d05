// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/search/fuzz/steering.hpp"

namespace verbsim::sim {
namespace {

/// By nearness.
constexpr std::array<double, 5> place_weights{1, 6, 20, 40, 120};

}  // namespace

Nearness Steering::nearness_of(Site site) {
    return options_.nearness ? std::max(own_nearness_of(site), Nearness{shared_.learnt_nearness[site].load()})
                             : Nearness::far;
}

void Steering::bring_near(Site site, Nearness nearness) {
    auto& learnt = shared_.learnt_nearness[site];
    learnt = std::max(learnt.load(), static_cast<std::uint8_t>(nearness));
}

bool Steering::note_race(Site first, Site second) {
    if (!is_in_aim(first) && !is_in_aim(second)) {
        return false;
    }
    bring_near(first, Nearness::same_lines);
    bring_near(second, Nearness::same_lines);
    return true;
}

Nearness Steering::own_nearness_of(Site site) {
    if (!options_.nearness) {
        return Nearness::far;
    }
    auto& known = shared_.nearness[site];
    if (known == 0) {
        known = static_cast<std::uint8_t>(1 + static_cast<int>(options_.nearness(site)));
    }
    return static_cast<Nearness>(known - 1);
}

void Steering::list(Site block, std::size_t kind) {
    if (shared_.is_listed_as_near[block].exchange(1) == 0) {
        shared_.near_blocks[kind].append(block);
    }
}

/// Each block gets an equal share of its kind's time, however few workloads reach it. A kind that has none leaves its
/// time to the one below.
Site Steering::draw_block() {
    constexpr std::array<std::size_t, 17> kinds{0, 1, 1, 2, 2, 2, 3, 3, 3, 4, 4, 4, 5, 5, 6, 6, 6};
    for (std::size_t kind = kinds[random_.below(kinds.size())]; kind != 0; --kind) {
        std::size_t& count = near_block_counts_[kind];
        if (count = shared_.near_blocks[kind].size(count); count != 0) {
            return shared_.near_blocks[kind][random_.below(count)];
        }
    }
    return 0;
}

/// The best of a few: the quicker the better.
const SharedState::Entry& Steering::draw_entry() {
    constexpr std::uint64_t steps_of_a_reset = 3000;
    corpus_size_ = shared_.corpus.size(corpus_size_);
    const Site block = draw_block();
    const auto draw_one = [&]() -> const SharedState::Entry* {
        const std::size_t first = random_.below(corpus_size_);
        for (std::size_t round = 0; block != 0 && round < corpus_size_; ++round) {
            // A scan from a random start would favour the entry after a long gap, so it comes last.
            const std::size_t position = round < 64 ? random_.below(corpus_size_) : (first + round) % corpus_size_;
            if (shared_.corpus[position].near_blocks.holds(block)) {
                return &shared_.corpus[position];
            }
        }
        return &shared_.corpus[first];
    };
    const SharedState::Entry* best = draw_one();
    for (unsigned round = random_.below(4); round != 0; --round) {
        const SharedState::Entry* other = draw_one();
        const auto cost = [&](const SharedState::Entry* entry) {
            return (entry->steps + steps_of_a_reset) * (2 + random_.below(3));
        };
        best = cost(other) < cost(best) ? other : best;
    }
    return *best;
}

void Steering::use_places(const TrialRunner& runner) {
    // The ways in which a call is reached matter less the further out they part.
    constexpr std::size_t telling_frames = 4;
    const auto weight_of = [this](Site site) { return place_weights[static_cast<std::size_t>(nearness_of(site))]; };
    stops_.clear();
    for (const auto& [site, stop] : runner.stops()) {
        stops_.push_back({site, weight_of(site) * (stop.conflicts ? 4 : 1), stop.visits});
    }
    fault_points_.clear();
    for (const TrialRunner::FaultPoint& point : runner.fault_points()) {
        Place place{point.stack.empty() ? point.fault.point : 0, 1, point.fault.visit, point.fault};
        for (std::size_t depth = 0; depth < point.stack.size(); ++depth) {
            const double weight = weight_of(point.stack[depth]);
            place.key =
                depth < telling_frames || weight > place.weight ? mix(place.key, point.stack[depth]) : place.key;
            place.weight = std::max(place.weight, weight);
        }
        fault_points_.push_back(place);
    }
}

const Steering::Place* Steering::draw(const std::vector<Place>& places, SharedBytes& tries, bool only_new) {
    double best_merit = 0;
    const Place* best = nullptr;
    for (const Place& place : places) {
        const unsigned tried = tries[place.key];
        const double merit = only_new && tried != 0 ? 0 : place.weight / ((1.0 + tried) * (1 + random_.below(1000)));
        best = merit > best_merit ? &place : best;
        best_merit = std::max(best_merit, merit);
    }
    if (best != nullptr) {
        tries[best->key] = static_cast<std::uint8_t>(std::min(tries[best->key] + 1, UINT8_MAX));
    }
    return best;
}

StallPlan::Stall Steering::draw_stall() {
    const Place* place = draw(stops_, shared_.stalls, false);
    return place == nullptr
               ? StallPlan::Stall{}
               : StallPlan::Stall{place->key, random_.below(3) == 0 ? 0 : 1 + random_.below(place->visits)};
}

std::optional<kernel::faults::Fault> Steering::draw_fault(bool only_new) {
    const Place* place = draw(fault_points_, shared_.faults, only_new);
    if (place == nullptr) {
        return std::nullopt;
    }
    kernel::faults::Fault fault = place->fault;
    fault.visit = only_new ? 1 : 1 + random_.below(place->visits);
    return fault;
}

}  // namespace verbsim::sim
