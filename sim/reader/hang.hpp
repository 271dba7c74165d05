// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "sim/reader/dump.hpp"
#include "sim/reader/source/program.hpp"

/// Who waits for whom in a dump.
namespace verbsim::sim::reader {

/// Something that a task holds or waits for, with whatever the dump and the source say of it.
struct Resource {
    Wait wait = {};
    /// Any of these may be empty.
    std::string name = {};
    std::string key = {};
    std::string address = {};
    std::string function = {};
    std::string place = {};
    /// Its name is that of one object, not of a class.
    bool is_single = false;
    bool is_uncertain = false;
};

/// One reading of where a task stands. The source gives several if its function waits in several places.
struct Position {
    Resource awaited;
    std::vector<Resource> held = {};
    /// As `Program::counterparts_of` gives them.
    std::set<std::string> counterparts = {};
};

/// Tasks that stand in the same place, for the same reason.
struct TaskGroup {
    std::vector<DumpedTask> tasks;
    bool is_blocked = false;
    /// The innermost that is not locking, waiting or scheduling.
    std::string function = {};
    /// Never empty.
    std::vector<Position> positions = {};
};

/// From the strongest.
enum class Proof : std::uint8_t {
    /// The kernel says so, or it is one address, one variable or one workqueue.
    certain,
    /// It is a lock or a work item of the same class, or the task's stack has a function that signals it.
    same_class,
    /// The flushed workqueue is not known, and the work is of the same module. It closes no circle.
    guess,
};

struct Stance {
    std::size_t group = 0;
    std::size_t position = 0;

    friend auto operator<=>(const Stance&, const Stance&) = default;
};

struct WaitEdge {
    Stance waiter;
    Stance holder;
    Proof proof;
    /// What is waited for, as its holder has it.
    Resource held;
};

struct Hang {
    std::vector<TaskGroup> groups;
    /// For each group, those from it.
    std::vector<std::vector<WaitEdge>> edges;
    /// Each edge's holder is the next one's waiter. Empty if no circle closes.
    std::vector<WaitEdge> circle;
    /// Sentences on where the source does not fit the dump.
    std::vector<std::string> misfits;
    /// Lockdep counts their locks but does not list them, because they were running.
    std::vector<DumpedTask> unlisted;
};

/// Whether the dump shows a task that is blocked.
bool shows_hang(const Dump& dump);

/// `program` is null without a tree. Throws InputError if there are too many different tasks.
Hang hang_of(const Dump& dump, Program* program);

/// The member in "&dev->cache.lock#2".
std::string_view member_in(std::string_view name);

}  // namespace verbsim::sim::reader
