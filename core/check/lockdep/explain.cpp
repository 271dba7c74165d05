// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/check/lockdep/explain.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace verbsim::check {
namespace {

const char* handler_name(Irq irq) {
    return irq == Irq::hard ? "an interrupt handler" : "a softirq handler";
}

const char* mask_name(Irq irq) {
    return irq == Irq::hard ? "interrupts" : "bottom halves";
}

const char* safe_variant(Irq irq) {
    return irq == Irq::hard ? "_irqsave" : "_bh";
}

Origin origin_of(const LockClass& lock_class, Usage usage) {
    const Origin* origin = lock_class.usage_origins[usage.index()];
    return origin != nullptr ? *origin : Origin{};
}

Evidence usage_evidence(const LockClass& lock_class, Usage usage) {
    const std::string lock = name_of(lock_class) + (usage.read ? " for reading" : "");
    const Origin origin = origin_of(lock_class, usage);
    if (origin.call.site == 0) {
        return {fmt::format("The rest of the kernel holds {} with {} on", lock, mask_name(usage.irq)), origin};
    }
    return {usage.enabled ? fmt::format("A task holds {} with {} on", lock, mask_name(usage.irq))
                          : fmt::format("Inside {}, code takes {}", handler_name(usage.irq), lock),
            origin};
}

Moment moment_of(const Taken& lock, unsigned cpu) {
    return {.origin = lock.origin, .cpu = cpu, .object_name = name_of(*lock.lock_class)};
}

/// Otherwise it is a call that unmasks interrupts over a lock that is already held.
bool takes_a_lock(Call call) {
    const std::string_view name = call.function;
    return name.find("unlock") == std::string_view::npos && !name.starts_with("local_");
}

Moment usage_moment(const LockClass& lock_class, Usage usage, unsigned cpu) {
    Moment moment{.origin = origin_of(lock_class, usage), .cpu = cpu, .object_name = name_of(lock_class)};
    if (!usage.enabled) {
        moment.remark = usage.irq == Irq::hard ? "in an interrupt" : "in a softirq";
    } else if (!takes_a_lock(moment.origin.call)) {
        moment.remark = "still holds " + std::exchange(moment.object_name, {});
    }
    return moment;
}

Moment waiting(Moment moment, std::size_t holder) {
    moment.waits_for = holder;
    return moment;
}

void add_edge(Finding& finding, const Dependency& edge, const char* when) {
    finding.evidence.push_back(
        {fmt::format("{}: a task holds {}", when, describe(edge.held)), edge.held.origin, false});
    finding.evidence.push_back({fmt::format("and takes {}", describe(edge.wanted)), edge.wanted.origin});
    finding.hold_sites.push_back(edge.held.origin.call.site);
    finding.want_sites.push_back(edge.wanted.origin.call.site);
    finding.other_sites.push_back(edge.wanted.origin.call.site);
}

}  // namespace

std::string describe(const Taken& lock) {
    return name_of(*lock.lock_class) + (lock.mode == Mode::exclusive ? "" : " for reading");
}

void list_held_locks(Finding& finding) {
    for (const HeldLock& lock : held_by(engine::current())) {
        std::string name = name_of(*lock.lock_class);
        if (std::find(finding.locks.begin(), finding.locks.end(), name) == finding.locks.end()) {
            finding.locks.push_back(std::move(name));
        }
        finding.evidence.push_back({"It holds " + describe(lock), lock.origin, false});
    }
}

Finding explain_recursion(const HeldLock& held, const HeldLock& wanted) {
    const std::string name = name_of(*wanted.lock_class);
    const char* task = engine::current().name.data();
    Finding finding{.kind = Kind::recursive_locking, .locks = {name}, .origin = wanted.origin};
    if (held.map != wanted.map) {
        finding.summary = fmt::format(
            "{} takes a second lock of the class {} while it holds another. Two tasks that take such a pair in "
            "opposite orders deadlock.",
            task, name);
        finding.advice =
            "If the two always nest in one order, say so with a _nested() call or give them lock classes of their own.";
    } else if (held.mode != Mode::exclusive && wanted.mode != Mode::exclusive) {
        finding.summary = fmt::format(
            "{} takes {} for reading while it already holds it for reading. That is not safe: a writer that arrives "
            "in between waits for the first hold, and the second waits behind that writer.",
            task, name);
    } else {
        finding.summary = fmt::format("{} takes {} while it already holds it.", task, describe(wanted));
    }
    finding.evidence = {{"It wants " + describe(wanted), wanted.origin},
                        {"It already holds " + describe(held), held.origin, false}};
    finding.hold_sites = {held.origin.call.site};
    finding.want_sites = {wanted.origin.call.site};
    return finding;
}

Finding explain_cycle(const Taken& held, const Taken& wanted, const LockGraph::Path& back) {
    std::vector<Dependency> edges{{held, wanted}};
    for (const Dependency* edge : back.edges) {
        edges.push_back(*edge);
    }
    Finding finding{.kind = Kind::circular_locking, .origin = wanted.origin};
    // The kernel names the wanted lock, the held lock, and then the rest against the edges.
    finding.locks.push_back(name_of(*wanted.lock_class));
    for (std::size_t index = edges.size() - 1; index > 0; --index) {
        finding.locks.push_back(name_of(*edges[index].wanted.lock_class));
    }
    std::string order = name_of(*wanted.lock_class);
    for (const Dependency* edge : back.edges) {
        order += " -> " + name_of(*edge->wanted.lock_class);
    }
    finding.summary = fmt::format(
        "{} takes {} while it holds {}, against the order seen earlier: {}. Tasks that run these paths at once can "
        "wait for each other for ever.",
        engine::current().name.data(), describe(wanted), describe(held), order);
    const auto count = static_cast<unsigned>(edges.size());
    for (unsigned cpu = 0; cpu < count; ++cpu) {
        add_edge(finding, edges[cpu], cpu == 0 ? "Now" : "Earlier");
        finding.moments.push_back(moment_of(edges[cpu].held, cpu));
    }
    for (unsigned cpu = 0; cpu < count; ++cpu) {
        finding.moments.push_back(waiting(moment_of(edges[cpu].wanted, cpu), (cpu + 1) % count));
    }
    return finding;
}

Finding explain_inconsistency(const LockClass& lock_class, Usage fresh, Usage earlier) {
    const Usage outside = fresh.enabled ? fresh : earlier;
    const Usage inside = fresh.enabled ? earlier : fresh;
    const std::string name = name_of(lock_class);
    return {
        .kind = Kind::irq_inconsistent,
        .summary = fmt::format("{} is taken inside {}, and is also held with {} on. If the handler lands on a CPU that "
                               "holds the lock, it waits for ever.",
                               name, handler_name(fresh.irq), mask_name(fresh.irq)),
        .locks = {name},
        .origin = origin_of(lock_class, fresh),
        .evidence = {usage_evidence(lock_class, fresh), usage_evidence(lock_class, earlier)},
        .moments = {usage_moment(lock_class, outside, 0), waiting(usage_moment(lock_class, inside, 0), 0)},
        .advice = lock_class.inner_wait != LD_WAIT_SPIN
                      ? ""
                      : fmt::format("Keep {} off for as long as the lock is held, as the {} calls do.",
                                    mask_name(fresh.irq), safe_variant(fresh.irq)),
        .other_sites = {origin_of(lock_class, outside).call.site, origin_of(lock_class, inside).call.site},
        .hold_sites = {origin_of(lock_class, outside).call.site},
    };
}

Finding explain_inversion(const Inversion& inversion, Origin origin) {
    const std::string safe = name_of(*inversion.safe);
    const std::string unsafe = name_of(*inversion.unsafe);
    const Irq irq = inversion.safe_usage.irq;
    Finding finding{
        .kind = Kind::irq_inversion,
        .summary =
            fmt::format("{0} is taken inside {2}, and its holder may wait for {1}, which is held with {3} on. "
                        "If the handler lands on a CPU that holds {1} while another holds {0}, both wait for ever.",
                        safe, unsafe, handler_name(irq), mask_name(irq)),
        .locks = inversion.unsafe_first ? std::vector{unsafe, safe} : std::vector{safe, unsafe},
        .origin = origin,
        .evidence = {usage_evidence(*inversion.safe, inversion.safe_usage),
                     usage_evidence(*inversion.unsafe, inversion.unsafe_usage)},
        .moments = {usage_moment(*inversion.unsafe, inversion.unsafe_usage, 0)},
        .advice =
            fmt::format("Keep {} off wherever {} is held, or do not take it under {}.", mask_name(irq), unsafe, safe),
        .other_sites = {origin_of(*inversion.unsafe, inversion.unsafe_usage).call.site,
                        origin_of(*inversion.safe, inversion.safe_usage).call.site},
        .hold_sites = {origin_of(*inversion.unsafe, inversion.unsafe_usage).call.site},
    };
    const auto count = static_cast<unsigned>(inversion.edges.size());
    for (unsigned index = 0; index < count; ++index) {
        add_edge(finding, inversion.edges[index], "In between");
        finding.moments.push_back(moment_of(inversion.edges[index].held, index + 1));
    }
    for (unsigned index = 0; index < count; ++index) {
        finding.moments.push_back(
            waiting(moment_of(inversion.edges[index].wanted, index + 1), (index + 2) % (count + 1)));
    }
    finding.moments.push_back(waiting(usage_moment(*inversion.safe, inversion.safe_usage, 0), count == 0 ? 0 : 1));
    return finding;
}

Finding explain_wait_context(const Taken& wanted, const HeldLock* limit) {
    const std::string name = name_of(*wanted.lock_class);
    Finding finding{
        .kind = Kind::invalid_wait_context,
        .summary = fmt::format("{} takes {}, which can {}, {}.", engine::current().name.data(), name,
                               wanted.lock_class->inner_wait == LD_WAIT_SLEEP ? "sleep" : "spin",
                               limit != nullptr
                                   ? fmt::format("while it holds {}, which forbids that", name_of(*limit->lock_class))
                                   : "inside an interrupt or softirq handler"),
        .locks = {name},
        .origin = wanted.origin,
        .evidence = {{"It wants " + describe(wanted), wanted.origin}},
    };
    list_held_locks(finding);
    return finding;
}

}  // namespace verbsim::check
