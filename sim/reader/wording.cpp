// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/reader/wording.hpp"

#include <fmt/core.h>

#include <array>

#include "sim/reader/characters.hpp"
#include "sim/support/strings.hpp"

namespace verbsim::sim::reader {
namespace {

struct Annotation {
    /// Parts of class names.
    std::string_view names;
    std::string_view wait;
};

constexpr auto annotations = std::to_array<Annotation>({
    {"fs_reclaim", "an allocation runs short of memory and has to wait for reclaim"},
    {"mmu_notifier_invalidate", "the task has to invalidate pages, as reclaim does, through this very MMU notifier"},
    {"kn->active kn->count s_active", "the sysfs file that is being removed is the one whose show or store is running"},
    {"dma_fence_map", "the fence that is waited for is the one that the other path has yet to signal"},
    {"q_usage_counter", "the queue is being frozen while that request is in flight"},
    {"jbd2_handle", "the transaction has to commit while that handle is open"},
    {"sk_lock-", "both paths own the same socket"},
    {"console_owner console_lock", "a message is printed while the other path is driving the console"},
    {"softirq_ctrl local_bh",
     "both paths run on the same CPU, and the one that has bottom halves off is preempted or sleeps there"},
    {"(complete) (completion)", "the completion is one that only the other path completes"},
});

std::string_view interrupt_name(Interrupt interrupt) {
    return interrupt == Interrupt::softirq ? "softirq" : "hard interrupt";
}

std::string_view mode_words(const Lock& lock, Mode mode) {
    if (lock.type != Type::rwsem && lock.type != Type::rwlock) {
        return "";
    }
    return mode == Mode::read ? " for reading" : mode == Mode::write ? " for writing" : "";
}

std::string capitalised(std::string text) {
    if (text.starts_with("a ") || text.starts_with("the ")) {
        text[0] = text[0] == 'a' ? 'A' : 'T';
    }
    return text;
}

std::string names_of(const std::vector<Link>& links) {
    std::vector<std::string> names;
    names.reserve(links.size());
    for (const Link& link : links) {
        names.push_back(link.lock.name);
    }
    return in_words(names);
}

std::string atomic_context(const Claim& claim, bool has_lock) {
    if (has_lock) {
        return "while it holds " + names_of(claim.links);
    }
    if (claim.interrupt != Interrupt::none) {
        return fmt::format("inside a {}", interrupt_name(claim.interrupt));
    }
    return claim.interrupts_off ? "with interrupts off" : "in atomic context";
}

std::string violation_sentence(const Claim& claim) {
    const Operation& fault = claim.fault.taken;
    const std::string who = capitalised(called(fault.caller));
    switch (claim.kind) {
        case Kind::sleep_in_atomic:
            return fmt::format("{} calls {}, which may sleep, {}.", who, called(fault.function, "something"),
                               atomic_context(claim, !claim.links.empty()));
        case Kind::rcu_usage:
            return fmt::format("{} breaks a rule of RCU{}{}.", who,
                               claim.message.empty() ? "" : " (\"" + claim.message + "\")",
                               claim.links.empty() ? "" : ", while it holds " + names_of(claim.links));
        case Kind::invalid_wait_context:
            return fmt::format(
                "{} takes {} {}, where that kind of wait is not allowed.", who, claim.links.back().lock.name,
                claim.links.size() > 1 ? "while it holds " + claim.links[0].lock.name : atomic_context(claim, false));
        case Kind::bad_unlock:
            return fmt::format("{} releases {}, which the task does not hold.", who, names_of(claim.links));
        case Kind::held_lock_freed:
            return fmt::format("{} frees memory that contains {}, which {} took and has not released.", who,
                               names_of(claim.links), called(claim.links[0].taken.caller, "the task"));
        case Kind::assert_held:
            return fmt::format("{} asserts that {} is held, and it is not.", who, names_of(claim.links));
        default:
            return fmt::format("A task ends, or leaves the kernel, while it still holds {}, taken in {}.",
                               names_of(claim.links), called(claim.links.back().holder, "an unknown place"));
    }
}

}  // namespace

std::string called(const std::string& function, std::string_view otherwise) {
    return function.empty() ? std::string(otherwise) : function + "()";
}

std::string_view meaning_of(std::string_view name) {
    const auto* found = std::find_if(annotations.begin(), annotations.end(),
                                     [name](const Annotation& entry) { return contains_any(name, entry.names); });
    return found == annotations.end() ? "" : found->wait;
}

std::string edge_sentence(const Claim& claim, const Model& model, std::size_t from) {
    const std::size_t to = (from + 1) % claim.links.size();
    const Link& held = claim.links[from];
    const Link& next = claim.links[to];
    if (is_run_by_queue(claim, model, to)) {
        return fmt::format("The workqueue {} runs the work item {}.", held.lock.name, next.lock.name);
    }
    const Type held_type = model.locks[from].type;
    const std::string holder = is_callback(held_type) ? callback_of(next.stack) : holder_of(claim, from);
    const std::string where = holder.empty() || holder == next.taken.caller ? "" : fmt::format(" (in {}())", holder);
    const std::string start =
        is_callback(held_type) || held_type == Type::srcu
            ? fmt::format("Inside {}{}", held.lock.name, where)
            : fmt::format("With {} held{}{}", held.lock.name, mode_words(model.locks[from], held.held_mode), where);
    const Lock& wanted = model.locks[to];
    const bool waits = is_callback(wanted.type) || wanted.type == Type::srcu || wanted.stand_in;
    return fmt::format("{}, {} {} {}{}{}{}{}.", start, called(next.taken.caller),
                       next.taken.polls ? "keeps trying for"
                       : waits          ? "waits for"
                                        : "takes",
                       next.lock.name, waits ? "" : mode_words(wanted, next.taken.mode),
                       waits && !next.taken.function.empty() ? " in " + called(next.taken.function) : "",
                       next.enclosing.empty() ? "" : fmt::format(", with {} held too", in_words(next.enclosing)),
                       next.after_gap ? ", perhaps through locks that the text leaves out" : "");
}

std::string handler_sentence(const Claim& claim) {
    return fmt::format("In a {}, {} takes {}{}.", interrupt_name(claim.interrupt),
                       called(claim.handler.taken.caller, "a handler"), claim.links.front().lock.name,
                       claim.handler.taken.mode == Mode::read ? " for reading" : "");
}

std::string interrupted_sentence(const Claim& claim) {
    return fmt::format("With {}s enabled, {} holds {}{}.", interrupt_name(claim.interrupt),
                       called(claim.interrupted.taken.caller), claim.links.back().lock.name,
                       claim.interrupted.taken.mode == Mode::read ? " for reading" : "");
}

std::string claim_sentence(const Claim& claim) {
    switch (claim.kind) {
        case Kind::recursive_locking:
            return fmt::format(
                "A task that holds a lock of the class {} takes one of that class again, and so may wait for itself.",
                claim.links[0].lock.name);
        case Kind::circular_locking:
            return fmt::format(
                "{}{} lock classes are taken in an order that forms a circle, so tasks may wait for each other for "
                "ever.",
                std::ranges::any_of(claim.links, &Link::after_gap) ? "At least " : "", claim.links.size());
        case Kind::irq_inconsistent:
            return fmt::format(
                "{} is taken both inside an interrupt and with that interrupt enabled, so a handler may wait for the "
                "task that it has interrupted.",
                claim.links[0].lock.name);
        case Kind::irq_inversion:
            return fmt::format(
                "An interrupt may arrive while {} is held, and wait for {}, whose holder on another CPU is waiting for "
                "the first.",
                claim.links.back().lock.name, claim.links.front().lock.name);
        default:
            return violation_sentence(claim);
    }
}

std::vector<std::string> step_sentences(const Claim& claim, const Model& model) {
    std::vector<std::string> steps;
    if (!predicts_hang(claim.kind)) {
        return steps;
    }
    const bool cycle = is_cycle(claim.kind);
    if (!cycle) {
        steps.push_back(handler_sentence(claim));
    }
    for (std::size_t from = 0; from + (cycle ? 0 : 1) < claim.links.size(); ++from) {
        steps.push_back(edge_sentence(claim, model, from));
    }
    if (!cycle) {
        steps.push_back(interrupted_sentence(claim));
    }
    return steps;
}

}  // namespace verbsim::sim::reader
