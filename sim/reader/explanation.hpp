// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <set>
#include <string>
#include <vector>

#include "core/base/kind.hpp"

namespace verbsim::sim::reader {

struct BlockedTask {
    /// Empty, and 0, if the dump does not give them.
    std::string name;
    int pid = 0;
    /// Its innermost that is not locking, waiting or scheduling.
    std::string function;
    /// A name if one is known, and otherwise words such as "a completion".
    std::string waits_for;
    std::vector<std::string> holds;
    /// The tasks that it waits for, as "name:pid".
    std::vector<std::string> blocked_by;
    /// It is part of the circle, or waits for nobody who is blocked. The others are victims.
    bool is_cause = false;
};

/// What the reader makes of a report. All but the names are sentences for the user.
struct Explanation {
    /// What is reported or, for a dump, what the module does.
    Kind kind = {};
    bool is_dump = false;
    std::vector<std::string> locks = {};
    /// Its place among the reports in the text, from 1.
    std::size_t number = 1;
    std::size_t report_count = 1;
    /// What in the report itself suggests a false alarm.
    std::vector<std::string> doubts = {};
    /// What the report shows: the whole, and its parts.
    std::string claim = {};
    std::vector<std::string> steps = {};
    /// What it leaves open, and the module takes for granted.
    std::vector<std::string> assumptions = {};

    /// The functions that wait, or take the locks, and all that are in their stacks.
    std::set<std::string> key_functions = {};
    std::set<std::string> functions = {};

    /// For a dump: its blocked tasks, lines that draw who waits for whom, and who is missing from it.
    std::vector<BlockedTask> tasks = {};
    std::vector<std::string> drawing = {};
    std::vector<std::string> missing = {};

    /// The module. Empty for a dump in which no circle closes.
    std::string source = {};
    /// It has the parameter `distinct`, with which it does what the doubts suggest.
    bool has_distinct = false;
};

}  // namespace verbsim::sim::reader
