// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The lock graph against a slow, obvious model.
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <map>
#include <set>

#include "core/check/lockdep/graph.hpp"
#include "tests/support/machine.hpp"

namespace verbsim::check {
namespace {

constexpr int class_count = 7;

struct Edge {
    int held;
    Mode held_mode;
    int wanted;
    Mode wanted_mode;
};

bool blocks(Mode wanted, Mode held) {
    return wanted != Mode::recursive || held == Mode::exclusive;
}

/// Grows the set of (class, mode) that can be waited for until nothing changes.
bool closes_strong_cycle(const std::vector<Edge>& edges, const Edge& fresh) {
    std::set<std::pair<int, Mode>> waits{{fresh.wanted, fresh.wanted_mode}};
    for (std::size_t before = 0; before != waits.size();) {
        before = waits.size();
        for (const auto& [lock, mode] : std::set(waits)) {
            if (lock == fresh.held && blocks(mode, fresh.held_mode)) {
                return true;
            }
            for (const Edge& edge : edges) {
                if (edge.held == lock && blocks(mode, edge.held_mode)) {
                    waits.insert({edge.wanted, edge.wanted_mode});
                }
            }
        }
    }
    return false;
}

/// How a search comes to a class: by an edge that it cannot follow, as a recursive reader, or so that any holder
/// blocks.
enum class Arrival : std::uint8_t { barred, weak, firm };

Arrival arrival_by(const std::vector<Edge>& edges, int from, Arrival at_start, int to) {
    Arrival best = Arrival::barred;
    for (const Edge& edge : edges) {
        if (edge.held == from && edge.wanted == to &&
            (at_start == Arrival::firm || edge.held_mode == Mode::exclusive)) {
            best = std::max(best, edge.wanted_mode == Mode::recursive ? Arrival::weak : Arrival::firm);
        }
    }
    return best;
}

/// Linux's search visits a class once, by whichever edge comes first, though a later one might lead further. Ours does
/// the same, so as to give Linux's verdicts. This says whether a cycle shows even if the worst edge always comes first.
bool shows_in_any_order(const std::vector<Edge>& edges, const Edge& fresh) {
    const Arrival start = fresh.wanted_mode == Mode::recursive ? Arrival::weak : Arrival::firm;
    std::set<std::pair<int, Arrival>> arrivals{{fresh.wanted, start}};
    for (std::size_t before = 0; before != arrivals.size();) {
        before = arrivals.size();
        for (const auto& [lock, how] : std::set(arrivals)) {
            for (const Edge& edge : edges) {
                if (edge.held == lock && how != Arrival::barred && edge.wanted != fresh.wanted) {
                    arrivals.insert({edge.wanted, arrival_by(edges, lock, how, edge.wanted)});
                }
            }
        }
    }
    // Of equal keys the first stays, which is the worst.
    const std::map<int, Arrival> worst(arrivals.begin(), arrivals.end());
    std::set<int> reached{fresh.wanted};
    for (int round = 0; round < class_count; ++round) {
        for (const Edge& edge : edges) {
            if (reached.contains(edge.held) && worst.at(edge.wanted) != Arrival::barred) {
                reached.insert(edge.wanted);
            }
        }
    }
    return reached.contains(fresh.held) &&
           (fresh.held_mode == Mode::exclusive || worst.at(fresh.held) == Arrival::firm);
}

struct Tally {
    int cycles = 0;
    int weak_cycles = 0;
    int invented = 0;
    int missed = 0;
    /// Missed, though no order of visits explains it.
    int unexplained = 0;
    int broken_paths = 0;
};

/// Each number is an edge to add or, now and then, a class to remove.
void play(const std::vector<unsigned>& script, unsigned modes, Tally& tally) {
    std::array<LockClass, class_count> classes;
    LockGraph graph;
    std::vector<Edge> model;
    for (const unsigned number : script) {
        const Edge edge{static_cast<int>(number % class_count), static_cast<Mode>(number / 7 % modes),
                        static_cast<int>(number / 21 % class_count), static_cast<Mode>(number / 147 % modes)};
        if (edge.held == edge.wanted) {
            LockGraph::remove(classes[edge.held]);
            std::erase_if(model, [&](const Edge& old) { return old.held == edge.held || old.wanted == edge.held; });
            continue;
        }
        const Taken held{&classes[edge.held], edge.held_mode};
        const Taken wanted{&classes[edge.wanted], edge.wanted_mode};
        const auto path = graph.find_cycle(held, wanted);
        const bool expected = closes_strong_cycle(model, edge);
        tally.invented += path && !expected ? 1 : 0;
        tally.missed += !path && expected ? 1 : 0;
        tally.unexplained += !path && shows_in_any_order(model, edge) ? 1 : 0;
        if (path) {
            ++tally.cycles;
            const LockClass* at = wanted.lock_class;
            for (const Dependency* step : path->edges) {
                tally.broken_paths += std::exchange(at, step->wanted.lock_class) != step->held.lock_class ? 1 : 0;
            }
            tally.broken_paths += at != held.lock_class ? 1 : 0;
        } else if (!expected) {
            const Edge as_writers{edge.held, Mode::exclusive, edge.wanted, Mode::exclusive};
            tally.weak_cycles += closes_strong_cycle(model, as_writers) ? 1 : 0;
            LockGraph::add(held, wanted);
            model.push_back(edge);
        }
    }
}

Tally play_random_scripts(unsigned modes) {
    constexpr int scripts = 400;
    const auto generator = rc::gen::container<std::vector<unsigned>>(60, rc::gen::inRange(0U, 441U));
    Tally tally;
    test::run_in_machine([&] {
        for (std::uint64_t seed = 0; seed < scripts; ++seed) {
            play(generator(rc::Random(seed), rc::kNominalSize).value(), modes, tally);
        }
    });
    return tally;
}

TEST(LockGraph, AgreesWithTheModelWithoutRecursiveReaders) {
    const Tally tally = play_random_scripts(2);
    EXPECT_GT(tally.cycles, 1000);
    EXPECT_EQ(tally.invented, 0);
    EXPECT_EQ(tally.missed, 0);
    EXPECT_EQ(tally.broken_paths, 0);
}

TEST(LockGraph, WithRecursiveReadersMissesOnlyWhatLinuxsOrderOfVisitsHides) {
    const Tally tally = play_random_scripts(3);
    EXPECT_GT(tally.weak_cycles, 100);
    EXPECT_EQ(tally.invented, 0);
    EXPECT_EQ(tally.broken_paths, 0);
    EXPECT_GT(tally.missed, 0);
    EXPECT_EQ(tally.unexplained, 0);
}

}  // namespace
}  // namespace verbsim::check
