// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <string>
#include <vector>

#include "core/base/descriptor.hpp"

/// What COMMAND needs in order to start.
namespace verbsim::sim {

/// Its path, from PATH unless `name` has a slash. Throws InputError.
std::string find_program(const std::string& name);

/// The preloaded library, in lib/verbsim beside the folder of this program.
class Preload {
public:
    /// Throws InputError.
    Preload();

    /// This process's environment with the library in it, and `settings`, which are each NAME=VALUE.
    [[nodiscard]] std::vector<std::string> environment(std::vector<std::string> settings) const;

private:
    std::string path_;
    Descriptor file_;
};

}  // namespace verbsim::sim
