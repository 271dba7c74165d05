// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/check/lockdep/graph.hpp"

#include <algorithm>

namespace verbsim::check {
namespace {

constexpr unsigned pairing(bool held_exclusively, bool wanted_recursively) {
    return 1U << ((held_exclusively ? 1U : 0U) + (wanted_recursively ? 2U : 0U));
}

constexpr unsigned held_exclusively = pairing(true, false) | pairing(true, true);
constexpr unsigned wanted_plainly = pairing(false, false) | pairing(true, false);

unsigned blocking_usages(const LockClass& lock_class, bool weakly) {
    return weakly ? lock_class.usages & write_usages : lock_class.usages;
}

/// Gives its position.
std::uint32_t link_edge(arena::Vector<Dependency*>& edges, Dependency& edge) {
    constexpr std::size_t usual_edges = 8;
    edges.reserve(usual_edges);
    edges.push_back(&edge);
    return static_cast<std::uint32_t>(edges.size() - 1);
}

void unlink_edge(arena::Vector<Dependency*>& edges, const Dependency& edge, std::uint32_t Dependency::*index) {
    edges.back()->*index = edge.*index;
    edges[edge.*index] = edges.back();
    edges.pop_back();
}

}  // namespace

void LockGraph::add(const Taken& held, const Taken& wanted) {
    // Either list would do; a class such as fs_reclaim can have thousands of edges on one side.
    const bool by_held = held.lock_class->after.size() <= wanted.lock_class->before.size();
    const auto& edges = by_held ? held.lock_class->after : wanted.lock_class->before;
    const auto known = std::find_if(edges.begin(), edges.end(), [&](const Dependency* edge) {
        return edge->held.lock_class == held.lock_class && edge->wanted.lock_class == wanted.lock_class;
    });
    Dependency* edge = known != edges.end() ? *known : nullptr;
    if (edge == nullptr) {
        edge = arena::create<Dependency>(held, wanted);
        edge->after_index = link_edge(held.lock_class->after, *edge);
        edge->before_index = link_edge(wanted.lock_class->before, *edge);
    } else if (edge->wanted.mode == Mode::recursive && wanted.mode != Mode::recursive && held.mode == Mode::exclusive) {
        // Readers do not block the first nesting, so only this one explains every report.
        edge->held = held;
        edge->wanted = wanted;
    }
    edge->pairings |= pairing(held.mode == Mode::exclusive, wanted.mode == Mode::recursive);
}

void LockGraph::remove(LockClass& lock_class) {
    for (Dependency* edge : std::exchange(lock_class.after, {})) {
        unlink_edge(edge->wanted.lock_class->before, *edge, &Dependency::before_index);
        arena::destroy(edge);
    }
    for (Dependency* edge : std::exchange(lock_class.before, {})) {
        unlink_edge(edge->held.lock_class->after, *edge, &Dependency::after_index);
        arena::destroy(edge);
    }
}

template <class Predicate>
std::optional<LockGraph::Path> LockGraph::search(const Taken& start, Direction direction, bool skips_local_locks,
                                                 Predicate matches) {
    const bool forwards = direction == Direction::forwards;
    // The pairings that are firm at the end by which a search enters an edge, and at the end by which it leaves.
    const unsigned firm_entry = forwards ? held_exclusively : wanted_plainly;
    const unsigned firm_exit = forwards ? wanted_plainly : held_exclusively;

    start.lock_class->visited_in_search = ++searches_;
    queue_.assign(
        1, {start.lock_class, nullptr, 0, forwards ? start.mode == Mode::recursive : start.mode != Mode::exclusive});
    for (std::size_t next = 0; next < queue_.size(); ++next) {
        const Visit visit = queue_[next];
        if (skips_local_locks && visit.lock_class->lock_type != LD_LOCK_NORMAL) {
            continue;
        }
        if (matches(visit)) {
            Path path{visit.lock_class, {}};
            for (std::size_t step = next; step != 0; step = queue_[step].parent) {
                path.edges.push_back(queue_[step].edge);
            }
            std::reverse(path.edges.begin(), path.edges.end());
            return path;
        }
        for (const Dependency* edge : forwards ? visit.lock_class->after : visit.lock_class->before) {
            LockClass* far_end = forwards ? edge->wanted.lock_class : edge->held.lock_class;
            const unsigned usable = visit.weakly ? edge->pairings & firm_entry : edge->pairings;
            if (std::exchange(far_end->visited_in_search, searches_) != searches_ && usable != 0) {
                queue_.push_back({far_end, edge, next, (usable & firm_exit) == 0});
            }
        }
    }
    return std::nullopt;
}

/// Strong or not. It searches from both ends, always on the side that has cost less, so a "no" costs about twice the
/// smaller side.
bool LockGraph::has_any_path(LockClass& from, LockClass& to) {
    if (from.after.empty() || to.before.empty()) {
        return false;
    }
    struct Side {
        arena::Vector<LockClass*> left;
        std::uint64_t mark;
        std::size_t cost = 0;
    };
    Side ahead{{&from}, from.visited_in_search = ++searches_};
    Side behind{{&to}, to.visited_in_search = ++searches_};
    while (!ahead.left.empty() && !behind.left.empty()) {
        const bool forwards =
            ahead.cost + ahead.left.back()->after.size() <= behind.cost + behind.left.back()->before.size();
        Side& side = forwards ? ahead : behind;
        const auto& edges = forwards ? side.left.back()->after : side.left.back()->before;
        side.left.pop_back();
        side.cost += edges.size();
        for (const Dependency* edge : edges) {
            LockClass* far_end = forwards ? edge->wanted.lock_class : edge->held.lock_class;
            if (far_end->visited_in_search == (forwards ? behind : ahead).mark) {
                return true;
            }
            if (std::exchange(far_end->visited_in_search, side.mark) != side.mark) {
                side.left.push_back(far_end);
            }
        }
    }
    return false;
}

std::optional<LockGraph::Path> LockGraph::find_cycle(const Taken& held, const Taken& wanted) {
    if (held.lock_class != wanted.lock_class && !has_any_path(*wanted.lock_class, *held.lock_class)) {
        return std::nullopt;
    }
    return search(wanted, Direction::forwards, false, [&](const Visit& visit) {
        return visit.lock_class == held.lock_class && (held.mode == Mode::exclusive || !visit.weakly);
    });
}

std::optional<LockGraph::Path> LockGraph::find_usage(const Taken& start, Direction direction, unsigned usages) {
    return search(start, direction, true,
                  [&](const Visit& visit) { return (blocking_usages(*visit.lock_class, visit.weakly) & usages) != 0; });
}

unsigned LockGraph::reachable_usages(const Taken& start, Direction direction) {
    unsigned usages = 0;
    search(start, direction, true, [&](const Visit& visit) {
        usages |= blocking_usages(*visit.lock_class, visit.weakly);
        return false;
    });
    return usages;
}

}  // namespace verbsim::check
