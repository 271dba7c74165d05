// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <cstdint>

namespace verbsim::engine {

/// A part of the arena. Once it has been started, the threaded engine keeps `*counter` at `start` plus the number of
/// periods that have passed.
struct Tick {
    std::uint64_t* counter = nullptr;
    std::uint64_t start = 0;
    std::uint64_t period_ns = 0;
};

}  // namespace verbsim::engine
