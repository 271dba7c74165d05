// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>
#include <vector>

#include "core/base/descriptor.hpp"
#include "sim/module/roots.hpp"

namespace verbsim::sim {

/// Where PATH has `name`. Throws InputError if nowhere.
std::filesystem::path find_tool(const std::string& name);

/// How many tools this process can run at once.
std::size_t usable_processors();

struct ToolOptions {
    Roots roots = {};
    /// Each as NAME=VALUE.
    std::vector<std::string> environment = {};
    unsigned most_seconds = 120;
    std::string input = "/dev/null";
};

/// A build tool that is running: with no shell, with limits on its time and memory, and with none of
/// the caller's environment that could change what it makes.
class Tool {
public:
    struct Result {
        bool succeeded;
        /// Its stdout and stderr together.
        std::string output;
    };

    /// `folder`, like the command, may use the roots' names.
    Tool(std::vector<std::string> command, const std::filesystem::path& folder, ToolOptions options = {});
    Tool(const Tool&) = delete;
    Tool& operator=(const Tool&) = delete;
    ~Tool();

    /// Whether `wait` would return at once.
    [[nodiscard]] bool has_ended() const;
    /// Call once. Throws InputError if the user has interrupted verbsim.
    Result wait();

    /// Its output. If it fails, throws InputError with `failure` above that output.
    std::string output_or_throw(const std::string& failure);

private:
    std::string name_;
    ToolOptions options_;
    Descriptor output_;
    pid_t process_ = -1;
};

}  // namespace verbsim::sim
