// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <optional>

#include "core/check/lockdep/lock_class.hpp"

namespace verbsim::check {

/// "`wanted` was taken while `held` was held", with the first such nesting as evidence.
struct Dependency {
    Taken held;
    Taken wanted;
    /// A bit for each pairing seen of (held exclusively or not) and (wanted as a recursive reader or not).
    unsigned pairings = 0;
    /// Its places in the held class's `after` and in the wanted one's `before`.
    std::uint32_t after_index = 0;
    std::uint32_t before_index = 0;
};

/// The order in which lock classes have been nested.
///
/// Only a *strong* path can be part of a deadlock: one on which no lock is wanted as a recursive reader and then held
/// as a reader, since readers do not block a recursive reader. Searches are breadth-first, so a path is a shortest
/// one, and take time in proportion to the classes that they reach. As in Linux, a search judges each class by the
/// first edge that reaches it. It never gives a path that is not strong, and with no recursive readers misses none.
///
/// Not thread-safe. It lives in the arena.
class LockGraph {
public:
    enum class Direction : std::uint8_t { forwards, backwards };

    struct Path {
        LockClass* end;
        /// In the order of the search, so a backward path runs against its edges.
        arena::Vector<const Dependency*> edges;
    };

    static void add(const Taken& held, const Taken& wanted);
    static void remove(LockClass& lock_class);

    /// A path from `wanted` back round to `held`, with which the edge from `held` to `wanted` makes a strong cycle.
    std::optional<Path> find_cycle(const Taken& held, const Taken& wanted);
    /// A path from `start` to a class, perhaps its own, that has one of `usages` in a way that can block the path.
    /// It passes no local lock: an interrupt that waits for another CPU never waits for one of those.
    std::optional<Path> find_usage(const Taken& start, Direction direction, unsigned usages);
    /// All the usages for which `find_usage` would succeed.
    unsigned reachable_usages(const Taken& start, Direction direction);

private:
    struct Visit {
        LockClass* lock_class;
        const Dependency* edge;
        std::size_t parent;
        /// Reached in a way that only a writer can block.
        bool weakly;
    };

    bool has_any_path(LockClass& from, LockClass& to);
    template <class Predicate>
    std::optional<Path> search(const Taken& start, Direction direction, bool skips_local_locks, Predicate matches);

    arena::Vector<Visit> queue_;
    std::uint64_t searches_ = 0;
};

}  // namespace verbsim::check
