// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "drivers/profile.hpp"

namespace verbsim::sim {

/// One `--device D[:NAME]`, understood.
struct DeviceChoice {
    enum class Kind : std::uint8_t { builtin, profile_file, driver };

    Kind kind = Kind::builtin;
    /// A built-in profile's name, or an absolute path.
    std::string source;
    /// Empty to leave the name to the driver.
    std::string name;
    /// Of no meaning for a driver.
    drivers::Profile profile;

    /// Of all that a profile sets, so a change to a comment is none.
    [[nodiscard]] std::string profile_digest() const;
};

/// Device N is to sit on `ethN`. Throws InputError.
std::vector<DeviceChoice> choose_devices(const std::vector<std::string>& words);

}  // namespace verbsim::sim
