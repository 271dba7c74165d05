// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace verbsim::sim {

/// How the simulated port mapper daemon behaves.
enum class IwpmdMode : std::uint8_t {
    normal,
    /// Each answer takes two seconds.
    slow,
    /// Its first answer takes eleven seconds, one more than the kernel waits.
    late,
    /// It introduces itself, and then answers nothing.
    silent,
    /// Twice in a run it may exit, just before or after it answers a request, and start afresh.
    restart,
    /// It speaks ABI 3: no hello, and no flags.
    old_abi,
    /// An answer may be preceded by a damaged copy of it, or be replaced by one.
    malformed,
};

/// In the order of the modes.
inline constexpr std::array<std::string_view, 7> iwpmd_mode_names{"normal",  "slow",    "late",     "silent",
                                                                  "restart", "old-abi", "malformed"};

/// Throws InputError.
IwpmdMode iwpmd_mode_named(std::string_view name);

}  // namespace verbsim::sim
