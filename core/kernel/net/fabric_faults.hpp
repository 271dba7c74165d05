// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "core/abi/fabric.h"
#include "core/base/call.hpp"

/// What the fabric does wrong. docs/devices.md is the manual.
namespace verbsim::kernel::fabric {

/// Chances are in millionths, for each frame, and are drawn from the schedule's seed.
struct Faults {
    static constexpr std::uint32_t certain = 1'000'000;

    std::uint32_t drop = 0;
    std::uint32_t duplicate = 0;
    std::uint32_t reorder = 0;
    /// A frame starts an outage, in which it and all others are lost.
    std::uint32_t down = 0;
    std::uint64_t outage_ns = 0;
    /// Every frame takes this long, and stays in order.
    std::uint64_t least_delay_ns = 0;
    std::uint64_t most_delay_ns = 0;
    /// The chances spare this many frames first, and end once they have struck `limit` times.
    std::uint64_t after = 0;
    std::uint64_t limit = UINT64_MAX;

    friend bool operator==(const Faults&, const Faults&) = default;
};

inline constexpr std::array<std::string_view, 7> fault_names{"drop", "duplicate", "reorder", "delay",
                                                             "down", "after",     "limit"};

struct FaultError {
    /// Both point into the text.
    std::string_view name;
    std::string_view value;
    /// What the value should be like; null if the name is unknown.
    const char* expected;
};

/// Applies a text such as "drop=10%,delay=1us-2ms" to `faults`. "none" stands for no fault.
std::optional<FaultError> parse_faults(std::string_view text, Faults& faults);

/// Sets the faults that each schedule starts with. For the host, before the snapshot.
void preset_faults(const Faults& faults);

/// Replaces the faults from now on and ends an outage; frames that are under way still arrive. A switch point.
void set_faults(const Faults& faults, Call call);
/// Goes back to those of `preset_faults`. A switch point.
void restore_faults(Call call);

/// The longest that a frame which keeps its place takes now. No switch point.
std::uint64_t longest_delay_ns();

/// What has happened to frames since the schedule began. A switch point.
verbsim_fabric_counts counts(Call call);

}  // namespace verbsim::kernel::fabric
