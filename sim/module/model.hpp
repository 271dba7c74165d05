// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "sim/module/recipe.hpp"

namespace verbsim::hardware {
class PciDevice;
class Slot;
}  // namespace verbsim::hardware

namespace verbsim::sim {

/// A model of a PCI device that is mapped and bound. None of its code has run.
struct Model {
    /// Of the user's own files alone, whatever their paths.
    std::string source_digest;
    /// Those of its statics, to be called once, in a task.
    std::vector<void (*)()> constructors;
    hardware::PciDevice* (*make)(hardware::Slot& slot);
    std::shared_ptr<void> mapping;
};

/// The `.cpp` files directly in a folder, by name; none if it is no folder.
std::vector<std::filesystem::path> model_sources(const std::filesystem::path& folder);

Recipe recipe_of_model(const std::filesystem::path& folder);

/// Builds the model in `folder`, or takes it from the cache, and adds its image to the machine. Throws InputError.
Model load_model(const std::filesystem::path& folder);

}  // namespace verbsim::sim
