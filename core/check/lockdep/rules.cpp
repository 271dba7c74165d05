// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/check/lockdep/rules.hpp"

#include <algorithm>
#include <bit>

#include "core/base/guard.hpp"
#include "core/base/random.hpp"
#include "core/check/lockdep/classes.hpp"
#include "core/check/lockdep/explain.hpp"
#include "core/check/report.hpp"

namespace verbsim::check {
namespace {

using Direction = LockGraph::Direction;

void raise(HeldLock& lock, Finding&& finding) {
    const int position = report(std::move(finding));
    if (lock.finding < 0) {
        lock.finding = position;
    }
}

/// A write comes before a read, and a hardirq before a softirq.
Usage first_usage(unsigned usages) {
    return Usage::at(static_cast<unsigned>(std::countr_zero(usages)));
}

void append_edges(std::vector<Dependency>& edges, const LockGraph::Path& path, Direction direction) {
    const std::size_t start = edges.size();
    for (const Dependency* edge : path.edges) {
        edges.push_back(*edge);
    }
    if (direction == Direction::backwards) {
        std::reverse(edges.begin() + static_cast<std::ptrdiff_t>(start), edges.end());
    }
}

void check_new_usage(Validator& validator, HeldLock& lock, Usage usage, Origin origin) {
    const LockClass& lock_class = *lock.lock_class;
    const unsigned opposite = opposite_usages(usage.bit());
    if ((validator.usages & opposite) == 0) {
        return;
    }
    // Readers do not conflict with readers.
    if (const unsigned conflicts = lock_class.usages & opposite & (usage.read ? write_usages : ~0U); conflicts != 0) {
        raise(lock, explain_inconsistency(lock_class, usage, first_usage(conflicts)));
        return;
    }
    const Direction direction = usage.enabled ? Direction::backwards : Direction::forwards;
    const auto path = validator.graph.find_usage(lock, direction, opposite);
    if (!path) {
        return;
    }
    const Usage other = first_usage(path->end->usages & opposite);
    Inversion inversion = usage.enabled ? Inversion{path->end, other, &lock_class, usage, {}, true}
                                        : Inversion{&lock_class, usage, path->end, other, {}, false};
    append_edges(inversion.edges, *path, direction);
    raise(lock, explain_inversion(inversion, origin));
}

/// Whether the new edge leads from a lock that a handler takes to one that is held with that handler enabled.
bool reports_inversion(Validator& validator, const HeldLock& held, HeldLock& lock) {
    if ((validator.usages & in_handler_usages) == 0) {
        return false;
    }
    const unsigned safe_usages = validator.graph.reachable_usages(held, Direction::backwards) & in_handler_usages;
    if (safe_usages == 0) {
        return false;
    }
    const auto onward = validator.graph.find_usage(lock, Direction::forwards, opposite_usages(safe_usages));
    if (!onward) {
        return false;
    }
    const unsigned threatened = opposite_usages(onward->end->usages & ~in_handler_usages);
    const auto back = validator.graph.find_usage(held, Direction::backwards, threatened);
    if (!back) {
        return false;
    }
    const Usage safe = first_usage(back->end->usages & threatened);
    Inversion inversion{back->end, safe, onward->end, first_usage(onward->end->usages & opposite_usages(safe.bit())),
                        {},        false};
    append_edges(inversion.edges, *back, Direction::backwards);
    inversion.edges.push_back({held, lock});
    append_edges(inversion.edges, *onward, Direction::forwards);
    raise(lock, explain_inversion(inversion, lock.origin));
    return true;
}

/// False if it breaks a rule. It is then left out, so that it raises no further reports.
bool add_edge(Validator& validator, const HeldLock& held, HeldLock& lock) {
    if (const auto back = validator.graph.find_cycle(held, lock)) {
        raise(lock, explain_cycle(held, lock, *back));
        return false;
    }
    if (reports_inversion(validator, held, lock)) {
        return false;
    }
    LockGraph::add(held, lock);
    return true;
}

/// False if the chain broke a rule.
bool validate_chain(Validator& validator, std::span<const HeldLock> under, HeldLock& lock) {
    bool nest_lock_held = false;
    for (const HeldLock& held : under) {
        nest_lock_held = nest_lock_held || held.map == lock.nest_lock;
        if (held.lock_class != lock.lock_class || lock.in_order ||
            (lock.mode == Mode::recursive && held.mode != Mode::exclusive)) {
            continue;
        }
        if (!nest_lock_held) {
            raise(lock, explain_recursion(held, lock));
        }
        return nest_lock_held;
    }
    // A lock that was only tried has no edge from those under it, so the new edges have to reach past it.
    for (auto held = under.rbegin(); held != under.rend(); ++held) {
        if (!held->validate || held->lock_class->forgotten) {
            continue;
        }
        if (!(lock.in_order && held->lock_class == lock.lock_class) && !add_edge(validator, *held, lock)) {
            return false;
        }
        if (!held->trylock) {
            break;
        }
    }
    return true;
}

}  // namespace

void check_wait_context(std::span<const HeldLock> under, HeldLock& lock) {
    const LockClass& wanted = *lock.lock_class;
    if (wanted.inner_wait == LD_WAIT_INV || lock.trylock) {
        return;
    }
    const unsigned needed = wanted.outer_wait != LD_WAIT_INV ? wanted.outer_wait : wanted.inner_wait;
    for (auto held = under.rbegin(); held != under.rend(); ++held) {
        const LockClass& limit = *held->lock_class;
        if (limit.inner_wait != LD_WAIT_INV && limit.inner_wait < needed) {
            raise(lock, explain_wait_context(lock, &*held));
            return;
        }
        if (limit.lock_type == LD_LOCK_WAIT_OVERRIDE) {
            return;
        }
    }
    if (needed > LD_WAIT_SPIN && engine::current().context != engine::Context::process) {
        raise(lock, explain_wait_context(lock, nullptr));
    }
}

void mark_usages(HeldLock& lock, unsigned usages, Origin origin) {
    Validator& validator = arena::part<Validator>();
    const Guard guard(validator.guard);
    LockClass& lock_class = *lock.lock_class;
    usages &= ~lock_class.usages;
    if (usages == 0) {
        return;
    }
    auto* first_seen = arena::create<Origin>(origin);
    for (const unsigned group : {in_handler_usages, ~in_handler_usages}) {
        for (unsigned left = usages & group; left != 0; left &= left - 1) {
            const Usage usage = first_usage(left);
            std::atomic_ref(lock_class.usages).store(lock_class.usages | usage.bit(), std::memory_order_relaxed);
            lock_class.usage_origins[usage.index()] = first_seen;
            validator.usages |= usage.bit();
            check_new_usage(validator, lock, usage, origin);
        }
    }
}

bool check_order(std::span<const HeldLock> under, HeldLock& lock) {
    const std::atomic_ref recent(lock.lock_class->recent_chain);
    if (recent.load(std::memory_order_relaxed) == lock.chain) {
        return true;
    }
    Validator& validator = arena::part<Validator>();
    const Guard guard(validator.guard);
    if (!validator.chains.contains(lock.chain)) {
        // A bad chain is remembered by site, so that each place that builds it is reported, once.
        const std::uint64_t bad_chain = mix(lock.chain, lock.origin.call.site);
        if (validator.chains.contains(bad_chain) || !validate_chain(validator, under, lock)) {
            validator.chains.insert(bad_chain);
            return false;
        }
        validator.chains.insert(lock.chain);
    }
    recent.store(lock.chain, std::memory_order_relaxed);
    return true;
}

}  // namespace verbsim::check
