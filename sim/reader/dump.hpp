// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "sim/reader/headings.hpp"
#include "sim/reader/normalise.hpp"

/// A dump of tasks as it was printed, before anything is concluded from it.
namespace verbsim::sim::reader {

struct DumpedTask {
    TaskName id;
    /// Its position in the dump.
    std::size_t number = 0;
    char state = 0;
    /// The kernel says that it hangs.
    bool is_hung = false;
    /// From the innermost. Empty if only its locks are listed.
    std::vector<TraceFrame> frames = {};
    /// The kernel marked every one with a question mark.
    bool has_stale_frames = false;
    /// An earlier dump in the text has it in another place.
    bool has_moved = false;
    std::string workqueue = {};
    TraceFrame work = {};
    /// As lockdep lists them, by number: with the one that it is waiting for, if that is a lock.
    std::map<int, Mention> locks = {};
    int lock_count = 0;
    /// Who has that lock, by the kernel's word.
    TaskName owner = {};
    Mode owner_mode = Mode::unknown;
    WaitKind owned_kind = WaitKind::unknown;

    [[nodiscard]] Stack stack() const;
};

struct Dump {
    /// Each once, in the order of their traces.
    std::vector<DumpedTask> tasks;
    /// Empty if the text does not give it.
    std::string version;
};

/// Takes linear time. Traces that belong to another kind of report are left out.
Dump read_dump(const Log& log);

}  // namespace verbsim::sim::reader
