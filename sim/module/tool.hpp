// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>
#include <vector>

#include "core/base/descriptor.hpp"

namespace verbsim::sim {

/// Where PATH has `name`. Throws InputError if nowhere.
std::filesystem::path find_tool(const std::string& name);

/// A build tool that is running: with no shell and no input, with limits on its time and memory, and with none of
/// the caller's environment that could change what it makes.
class Tool {
public:
    struct Result {
        bool succeeded;
        /// Its stdout and stderr together.
        std::string output;
    };

    Tool(std::vector<std::string> command, const std::filesystem::path& folder);
    Tool(const Tool&) = delete;
    Tool& operator=(const Tool&) = delete;
    ~Tool();

    /// Call once.
    Result wait();

    /// Its output. If it fails, throws InputError with `failure` above that output.
    std::string output_or_throw(const std::string& failure);

private:
    std::string name_;
    Descriptor output_;
    pid_t process_ = -1;
};

}  // namespace verbsim::sim
