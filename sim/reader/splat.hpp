// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/base/kind.hpp"

/// A kernel's report as it was printed, before anything is concluded from it.
namespace verbsim::sim::reader {

/// Function names, from the innermost. Each is a C identifier.
using Stack = std::vector<std::string>;

/// A line of a call trace, with whatever it says beside the function.
struct TraceFrame {
    std::string function;
    /// With the compiler's suffix, such as ".isra.0".
    std::string symbol = {};
    std::string module = {};
    /// From "+0x1b0/0x210".
    std::uint64_t offset = 0;
    std::uint64_t size = 0;
    /// 0 unless the trace was decoded.
    int line = 0;
};

enum class Mode : std::uint8_t { unknown, read, write };

/// What can break in on a lock's holder. Until Linux 4.14, lockdep treated reclaim as an interrupt.
enum class Interrupt : std::uint8_t { none, hardirq, softirq, reclaim };

/// Such as IN-SOFTIRQ-W, or HARDIRQ-READ-unsafe.
struct State {
    Interrupt interrupt = Interrupt::none;
    /// Taken inside the interrupt, and not where it is enabled.
    bool inside = false;
    Mode mode = Mode::unknown;
};

/// A line that names a lock class, with the frames that belong to it.
struct Mention {
    /// As printed, with `#2` and `/1`: printable ASCII. Empty if the report lacks the line.
    std::string name;
    /// Such as "+.+.".
    std::string usage = {};
    /// The second number of "-{3:3}"; -1 before Linux 5.7.
    int wait_type = -1;
    std::string address = {};
    /// What follows "at:": several functions if the report was decoded.
    Stack site = {};
    Stack stack = {};
    /// In a list of dependencies: where it was taken inside an interrupt, and with it enabled.
    std::map<Interrupt, Stack> inside = {};
    std::map<Interrupt, Stack> enabled = {};
};

/// One row of the kernel's CPU0/CPU1 picture.
struct PictureRow {
    std::string name;
    Mode mode = Mode::unknown;
    bool sync = false;
};

struct Splat {
    /// From the title or, failing that, from a sentence that only one kind has.
    std::optional<Kind> kind;
    bool titled = false;
    std::string task;
    /// 612 for Linux 6.12; 0 if unknown.
    int version = 0;

    /// The lock that the report is about, and the one that "is already held".
    Mention subject;
    Mention held;
    std::map<int, Mention> chain;
    /// The chain's heading is there, so its first entry is the highest.
    bool chain_from_top = false;
    /// "N locks held by", by number.
    std::map<int, Mention> holding;

    std::vector<State> states;
    Mention safe;
    Mention unsafe;
    /// The report is of a lock that changed state; true if that lock is the one taken in the interrupt.
    std::optional<bool> subject_is_safe;
    std::vector<std::vector<Mention>> dependencies;
    Stack registered;

    std::vector<PictureRow> picture;
    bool picture_has_interrupt = false;

    Stack backtrace;
    /// The module of each function in its stacks; empty where the frame names none.
    std::map<std::string, std::string> modules;
    Stack preemption_site;
    /// What RCU complains of.
    std::string message;
    bool interrupts_off = false;
    /// The number in "context-{4:4}".
    int context = -1;
};

}  // namespace verbsim::sim::reader
