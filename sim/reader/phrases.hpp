// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <span>
#include <string_view>

#include "sim/reader/scan.hpp"

namespace verbsim::sim::reader {

struct Phrase {
    /// In lower case.
    std::string_view words;
    Piece piece;
    Kind kind = {};
    /// For `other_title`, what to call it.
    std::string_view meaning = {};
};

inline constexpr std::string_view all_locks_meaning = "a list of all held locks";

/// What kernels from 2.6.18 on print, among the phrases that begin with these two letters.
std::span<const Phrase> phrases_starting(char first, char second);

}  // namespace verbsim::sim::reader
