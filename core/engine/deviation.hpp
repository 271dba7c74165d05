// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace verbsim::engine {

/// Something that can happen but seldom does. The engine offers it on each occasion, and a strategy takes few.
struct Deviation {
    enum class Kind : std::uint8_t {
        /// The modules stay loaded for longer than usual: values 1 to 3 each allow 16 times the steps of the last.
        stay,
        /// rmmod comes now.
        unload,
        /// The user's tasks that could run stand still while time passes: until one of the user's alarms rings (1), or
        /// for as long as any is set (2). Devices and the core go on, so no reply of theirs is outraced.
        timeout,
        /// A task turns out to be on another CPU than the usual one.
        migration,
        /// A load misses the latest `value` stores that it could miss.
        stale_load,
        /// A write to a register reaches the device only later.
        posted_write,
        /// The low 32 bits of `jiffies` are about to wrap.
        jiffies_wrap,
    };
    static constexpr std::array<std::string_view, 7> kind_names{
        "stay", "unload", "timeout", "migration", "stale-load", "posted-write", "jiffies-wrap"};

    Kind kind;
    /// How many of its kind were offered before it.
    std::uint32_t occasion;
    std::uint32_t value;

    friend bool operator==(const Deviation&, const Deviation&) = default;
};

/// For a set of kinds.
constexpr unsigned bit_of(Deviation::Kind kind) {
    return 1U << static_cast<unsigned>(kind);
}

inline constexpr unsigned all_deviations = (1U << Deviation::kind_names.size()) - 1;

}  // namespace verbsim::engine
