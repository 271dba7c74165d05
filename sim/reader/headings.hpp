// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <functional>

#include "sim/reader/waits.hpp"

/// The lines of a dump that say whose trace or locks come next, as the kernel, crash and /proc give them.
namespace verbsim::sim::reader {

struct TaskName {
    std::string name;
    /// 0 if the text does not give it.
    int pid = 0;
};

struct Heading {
    enum class Form : std::uint8_t {
        /// A trace of `task` follows.
        task,
        /// The same, and the kernel says that it hangs, perhaps on a lock of `owner`.
        hung_task,
        /// `task.name` is the workqueue on which the task runs `function`.
        workqueue,
        /// `count` locks that `task` holds follow.
        locks,
        /// What follows is a trace of a running CPU.
        running,
        /// `task.name` is the kernel's version.
        version,
    };

    Form form;
    TaskName task = {};
    /// As `ps` shows it; 0 if unknown.
    char state = 0;
    TaskName owner = {};
    Mode owner_mode = Mode::unknown;
    WaitKind owned_kind = WaitKind::unknown;
    std::string function = {};
    std::string module = {};
    int count = 0;
    std::size_t offset = 0;
    std::size_t end = 0;
};

/// In order, and in linear time. Any white space may stand between their words.
std::vector<Heading> headings_in(std::string_view text);

}  // namespace verbsim::sim::reader
