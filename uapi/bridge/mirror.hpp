// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <atomic>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "uapi/services.hpp"

namespace verbsim::uapi::bridge {

/// A copy of the simulated parts of /sys and /dev in a host folder, made a part at a time when a process is about to
/// use it. The process is given those files, so that reading them and listing folders is the host's work.
class Mirror {
public:
    /// The core's paths are those that start with one of `prefixes`.
    Mirror(std::string folder, std::vector<std::string> prefixes)
        : folder_(std::move(folder)), prefixes_(std::move(prefixes)) {}

    struct Node : kernel::NodeStatus {
        Node() : kernel::NodeStatus{} {}

        /// What a read of a sysfs file gives, if it is an error.
        int read_error = 0;
    };

    enum class Depth : std::uint8_t { name, contents };

    /// What `refresh` gives for an interface of the host's.
    static constexpr int hosts_own = 1;

    // Paths are absolute, with no empty, "." or ".." part.

    [[nodiscard]] bool holds(std::string_view path) const;
    static bool is_interface_path(std::string_view path);
    [[nodiscard]] std::string place_of(const std::string& path) const { return folder_ + "/tree" + path; }
    /// The reverse. Any other name stays as it is.
    [[nodiscard]] std::string path_of(const std::string& place) const;

    /// Gives 0, `hosts_own` or a negative errno. It runs in a task, and may sleep.
    int refresh(const std::string& path, Depth depth, Node& node);

private:
    int refresh_node(const std::string& path, Depth depth, Node& node);
    int refresh_interfaces(const std::string& path, Node& node);
    int make_folder(const std::string& path) const;
    int write_file(const std::string& path, unsigned mode, std::string_view text);
    void keep_only(const std::string& path, const std::set<std::string>& names) const;

    const std::string folder_;
    const std::vector<std::string> prefixes_;
    std::atomic<unsigned> drafts_ = 0;
};

}  // namespace verbsim::uapi::bridge
