// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <functional>
#include <set>

#include "sim/reader/normalise.hpp"
#include "sim/reader/splat.hpp"

namespace verbsim::sim::reader {

struct Survey {
    /// Reports that are not about locking, such as "a KASAN report".
    std::set<std::string> others;
    /// Grows with how much of the text made sense, for choosing between two readings of it.
    std::size_t score = 0;
};

/// Hands over each locking report, however incomplete, with its offset in the log. Reports from different callers may
/// be interleaved, so they do not always come in order. A report's size is bounded.
Survey parse(const Log& log, const std::function<void(Splat&&, std::size_t)>& take);

}  // namespace verbsim::sim::reader
