// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/reader/phrases.hpp"

#include <array>
#include <vector>

#include "sim/reader/characters.hpp"

namespace verbsim::sim::reader {
namespace {

/// A phrase comes before any other that is its beginning.
constexpr auto phrases = std::to_array<Phrase>({
    {"possible circular locking", Piece::title, Kind::circular_locking},
    {"possible recursive locking", Piece::title, Kind::recursive_locking},
    {"inconsistent lock state", Piece::title, Kind::irq_inconsistent},
    {"lock order detected", Piece::title, Kind::irq_inversion},
    {"possible irq lock inversion", Piece::title, Kind::irq_inversion},
    {"invalid wait context", Piece::title, Kind::invalid_wait_context},
    {"sleeping function called from invalid", Piece::title, Kind::sleep_in_atomic},
    {"scheduling while atomic", Piece::title, Kind::sleep_in_atomic},
    {"suspicious rcu usage", Piece::title, Kind::rcu_usage},
    {"info: suspicious rcu_dereference_check() usage", Piece::title, Kind::rcu_usage},
    {"bad unlock balance", Piece::title, Kind::bad_unlock},
    {"held lock freed", Piece::title, Kind::held_lock_freed},
    {"still has locks held", Piece::title, Kind::lock_held_at_exit},
    {"lock held when returning to user space", Piece::title, Kind::lock_held_at_exit},
    {"lock held at task exit time", Piece::title, Kind::lock_held_at_exit},
    {"workqueue leaked", Piece::title, Kind::lock_held_at_exit},

    {"blocked for more than", Piece::other_title, {}, "a hung task report"},
    {"showing all locks held", Piece::other_title, {}, all_locks_meaning},
    {"is flushing !wq_mem_reclaim", Piece::other_title, {}, "part of a warning about flushing a workqueue"},
    {"kasan:", Piece::other_title, {}, "a KASAN report"},
    {"kcsan:", Piece::other_title, {}, "a KCSAN report"},
    {"kmsan:", Piece::other_title, {}, "a KMSAN report"},
    {"kfence:", Piece::other_title, {}, "a KFENCE report"},
    {"ubsan:", Piece::other_title, {}, "a UBSAN report"},
    {"soft lockup", Piece::other_title, {}, "a soft lockup"},
    {"hard lockup", Piece::other_title, {}, "a hard lockup"},
    {"detected stall", Piece::other_title, {}, "an RCU stall"},
    {"null pointer dereference", Piece::other_title, {}, "an oops"},
    {"unable to handle", Piece::other_title, {}, "an oops"},
    {"general protection fault", Piece::other_title, {}, "an oops"},
    {"kernel bug at", Piece::other_title, {}, "a BUG()"},
    {"kernel panic", Piece::other_title, {}, "a panic"},
    {"unreferenced object", Piece::other_title, {}, "a kmemleak report"},
    {"bug: spinlock", Piece::other_title, {}, "a spinlock debugging report"},
    {"register non-static key", Piece::other_title, {}, "lockdep's complaint about a lock that is not initialised"},
    {"nested lock was not taken", Piece::other_title, {}, "lockdep's complaint about a nest lock"},
    {"bug: max_", Piece::other_title, {}, "lockdep running out of room"},
    {"warning: cpu:", Piece::other_title, {}, "a WARN() that names no lock"},
    {"warning: at", Piece::other_title, {}, "a WARN() that names no lock"},
    {"cut here ]", Piece::other_title, {}, "a WARN() that names no lock"},

    {"trying to acquire lock", Piece::acquiring},
    {"trying to acquire:", Piece::acquiring_in_context, Kind::irq_inversion},
    {"takes:", Piece::takes},
    {"trying to lock:", Piece::locking, Kind::invalid_wait_context},
    {"trying to release lock", Piece::releasing, Kind::bad_unlock},
    {"is freeing memory", Piece::freeing, Kind::held_lock_freed},
    {"just changed the state of lock", Piece::changed_state, Kind::irq_inversion},
    {"task is already holding", Piece::already_holding},
    {"would create a new lock dependency", Piece::new_dependency},
    {"existing dependency chain", Piece::chain_heading, Kind::circular_locking},
    {"inconsistent {", Piece::inconsistent, Kind::irq_inconsistent},
    {"state was registered at", Piece::registered},
    {"new dependency connects", Piece::connects, Kind::irq_inversion},
    {"which became", Piece::became},
    {"this lock took another", Piece::took_unsafe, Kind::irq_inversion},
    {"this lock was taken by another", Piece::taken_by_safe, Kind::irq_inversion},
    {"dependencies between", Piece::dependencies},
    {"lock's dependencies", Piece::dependencies},
    {"acquired at:", Piece::acquired_at},
    {"possible unsafe locking scenario", Piece::picture},
    {"possible interrupt unsafe locking scenario", Piece::interrupt_picture, Kind::irq_inversion},
    {"interrupt>", Piece::picture_interrupt},
    {"locks held by", Piece::holding_heading},
    {"lock held by", Piece::holding_heading},
    {"preemption disabled at", Piece::preemption_site},
    {"stack backtrace", Piece::backtrace},
    {"call trace", Piece::call_trace},
    {"backtrace:", Piece::call_trace},
    {"end trace", Piece::end_of_trace},
    {"other info that might help", Piece::aside},
    {"irq event stamp", Piece::aside},
    {"irqs last", Piece::aside},
    {"hardirqs last", Piece::aside},
    {"softirqs last", Piece::aside},
    {"initial use at", Piece::aside},
    {"initial read use at", Piece::aside},
    {"initial-use at", Piece::aside},
    {"key at:", Piece::aside},
    {"suspicious rcu_dereference", Piece::rcu_message},
    {"suspicious srcu_dereference", Piece::rcu_message},
    {"invoked rcu_dereference", Piece::rcu_message},
    {"rcu-list traversed", Piece::rcu_message},
    {"illegal context switch in rcu", Piece::rcu_message},
    {"illegal synchronize_", Piece::rcu_message},
    {"used illegally", Piece::rcu_message},
    {"irqs_disabled():", Piece::interrupts_off},
    {"context-{", Piece::context},
    {"pid:", Piece::pid},
    {"lock_is_held(&(", Piece::asserted, Kind::assert_held},
});

constexpr std::size_t letters = 26;

std::size_t slot_of(char first, char second) {
    return static_cast<std::size_t>(to_lower(first) - 'a') * letters + static_cast<std::size_t>(to_lower(second) - 'a');
}

}  // namespace

std::span<const Phrase> phrases_starting(char first, char second) {
    static const auto index = [] {
        std::vector<std::vector<Phrase>> slots(letters * letters);
        for (const Phrase& phrase : phrases) {
            slots[slot_of(phrase.words[0], phrase.words[1])].push_back(phrase);
        }
        return slots;
    }();
    if (!is_letter(first) || !is_letter(second)) {
        return {};
    }
    return index[slot_of(first, second)];
}

}  // namespace verbsim::sim::reader
