// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "drivers/profile.hpp"

namespace verbsim::sim {

/// A setting as a profile names it, bound to its place in one `Traits`.
struct ProfileKey {
    struct Number {
        std::uint32_t* value;
        std::uint32_t least;
        std::uint32_t most;
        bool power_of_two = false;
    };

    /// An enumeration of one byte, with a word for each of its values in order.
    struct Choice {
        unsigned char* value;
        std::vector<std::string> words;
    };

    /// Empty for the top of the file.
    std::string_view table;
    std::string_view name;
    std::variant<bool*, Number, Choice> place;
};

/// Every setting, table by table.
std::vector<ProfileKey> profile_keys(drivers::Traits& traits);

}  // namespace verbsim::sim
