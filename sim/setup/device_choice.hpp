// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "drivers/profile.hpp"

namespace verbsim::sim {

struct Model;

/// One `--device D[:NAME]`, understood.
struct DeviceChoice {
    /// A `card` is a model with no driver of its own, and a `link` is what one of a Linux tree's drivers makes.
    enum class Kind : std::uint8_t { builtin, profile_file, driver, card, link };

    Kind kind = Kind::builtin;
    /// A built-in profile's name, a link's type, or an absolute path.
    std::string source;
    /// Empty to leave the name to the driver.
    std::string name;
    /// Of no meaning for a driver.
    drivers::Profile profile;
    /// Empty unless it is a card, or a driver with a model. The session loads `model`.
    std::filesystem::path model_folder;
    std::shared_ptr<const Model> model;

    /// Of all that a profile sets, so a change to a comment is none.
    [[nodiscard]] std::string profile_digest() const;
};

/// The subfolder with the model of a driver's hardware; empty if there is none.
std::filesystem::path model_folder_of(const std::filesystem::path& driver);

/// Device N is to sit on `ethN`. Throws InputError.
std::vector<DeviceChoice> choose_devices(const std::vector<std::string>& words, bool for_linux_tree = false);

}  // namespace verbsim::sim
