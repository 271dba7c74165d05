// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <set>

#include "sim/reader/frames.hpp"
#include "sim/reader/splat.hpp"

/// What a report claims, in one form for all kernels and for diagrams.
namespace verbsim::sim::reader {

/// A lock class of the claim. `taken` is how it is acquired while the link before it is held.
struct Link {
    Mention lock;
    Stack stack = {};
    Operation taken = {};
    /// How, and by which function, it is held while the next link is taken; as far as the report shows.
    Mode held_mode = Mode::unknown;
    std::string holder = {};
    /// The report leaves out how the link before leads to this one.
    bool after_gap = false;
    /// A dump shows a task that waits to write it.
    bool has_waiting_writer = false;
    /// From the source: the other locks that are held where it is taken. The exclusive ones that are one object are
    /// gates.
    std::vector<std::string> enclosing = {};
    std::set<std::string> gates = {};
    /// From a diagram: the function at the top of the column that takes it.
    std::string entry = {};
};

/// One of the two uses that make an interrupt dangerous.
struct Side {
    Stack stack;
    Operation taken;
};

enum class Source : std::uint8_t { report, kernel_picture, diagram, dump };

enum class Identity : std::uint8_t { unknown, same, different };

struct Claim {
    Kind kind = {};
    Source source = Source::report;
    std::string task;
    int version = 0;
    /// The classes that the report is about, in its own order.
    std::vector<std::string> locks;

    /// For a cycle, #0 to #N; one link for a recursion. For the interrupt kinds, from the lock that the handler takes
    /// to the one that is held with the interrupt enabled. For a plain deadlock, the completion that nothing signals,
    /// whose `holder` sets it up. For the rest, the locks in the order of taking.
    std::vector<Link> links;
    /// Other locks that the task holds.
    std::vector<Mention> bystanders;
    /// For a recursion: what the addresses say of the two locks.
    Identity identity = Identity::unknown;
    /// A diagram gave no name for a lock.
    bool unnamed = false;
    /// A diagram has no titles, so its columns were told by their indentation.
    bool untitled = false;
    /// As in Splat.
    std::map<std::string, std::string> modules = {};
    /// The frames are those of PREEMPT_RT, where a spinlock_t sleeps.
    bool is_preempt_rt = false;

    /// For the interrupt kinds, the interrupt; for the kinds that are no hang, the context.
    Interrupt interrupt = Interrupt::none;
    Side handler;
    Side interrupted;

    /// For the kinds that are no hang: the operation at fault.
    Side fault;
    std::string message;
    bool interrupts_off = false;
    /// The kernel tells spinlock_t from raw_spinlock_t.
    bool ranks_raw_locks = false;
    /// The report does not show which held lock is to blame.
    bool culprit_guessed = false;
};

struct Reading {
    std::optional<Claim> claim;
    /// If there is none: what was found, and what it lacks.
    std::string complaint = {};
};

Reading claim_of(const Splat& splat);

/// The kind of lock, from whatever the report has: frames, wait type, usage and name.
Type type_of(const Link& link, bool ranks_raw_locks);

}  // namespace verbsim::sim::reader
