// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <cstddef>
#include <string_view>

#include "sim/reader/explanation.hpp"

/// From a pasted kernel report to a module that does what it describes. The stages, each with its own files:
///
///     decode, normalise   undo how the text travelled
///     scan, parse         pick out a lockdep report (a Splat)
///     headings, dump      or a dump of tasks
///     source/             what the kernel's source adds to either
///     waits, hang         who waits for whom in a dump
///     claim, diagram      what a report, a drawing or a dump's circle says (a Claim)
///     model               the smallest program that does so
///     wording             the claim in plain words
///     doubts              what suggests a false alarm
///     assumptions         what the model adds
///     emit                the model as C
///
/// flush_warning and lost_wake_up go from their one form to a module directly.
namespace verbsim::sim::reader {

inline constexpr std::size_t input_limit_bytes = std::size_t{256} << 20;

class Program;

/// Reads the `number`-th report that says enough, counting from 1, in time linear in the input. A dump of tasks
/// counts as one, after the others. `program` is the kernel's source, if that is at hand.
/// Throws InputError, saying what it found and what is missing, if there is none.
Explanation read_report(std::string_view input, std::size_t number = 1, Program* program = nullptr);

}  // namespace verbsim::sim::reader
