// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/kind.hpp"

/// From a pasted kernel report to a module that does what it describes. The stages, each with its own files:
///
///     decode, normalise   undo how the text travelled
///     scan, parse         pick out what the kernel printed (a Splat)
///     claim, diagram      what that, or a drawing, says (a Claim)
///     model               the smallest program that does so
///     wording             the claim in plain words
///     assumptions         what the model adds to it
///     emit                the model as C
namespace verbsim::sim::reader {

inline constexpr std::size_t input_limit_bytes = std::size_t{256} << 20;

struct Reproducer {
    Kind kind = {};
    std::vector<std::string> locks;
    /// Its place among the reports in the text, from 1.
    std::size_t number = 1;
    std::size_t report_count = 1;
    std::string claim;
    std::vector<std::string> steps;
    std::vector<std::string> assumptions;
    std::string source;
    /// The module has the parameter `distinct`, which makes the first assumption false.
    bool has_distinct = false;
};

/// Reads the `number`-th report that says enough, counting from 1, in time linear in the input.
/// Throws InputError, saying what it found and what is missing, if there is none.
Reproducer read_report(std::string_view input, std::size_t number = 1);

}  // namespace verbsim::sim::reader
