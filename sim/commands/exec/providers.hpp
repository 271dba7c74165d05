// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/module/cache.hpp"
#include "sim/setup/setup.hpp"

namespace verbsim::sim {

/// The libibverbs providers in the subfolder `provider/` of each driver and target, built for one `exec`.
class Providers {
public:
    /// Throws InputError.
    explicit Providers(const Setup& setup);

    /// `settings`, which are each NAME=VALUE, with what makes libibverbs load the providers.
    [[nodiscard]] std::vector<std::string> added_to(std::vector<std::string> settings) const;

private:
    void build(const std::filesystem::path& driver);

    std::optional<ScratchFolder> folder_;
    /// As libibverbs takes them, without the end of the file's name.
    std::vector<std::string> libraries_;
};

}  // namespace verbsim::sim
