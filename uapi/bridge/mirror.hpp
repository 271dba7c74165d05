// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <atomic>
#include <string>
#include <string_view>

#include "uapi/bridge/protocol.h"

namespace verbsim::uapi::bridge {

/// A copy of the simulated /sys and /dev/infiniband in a host folder, made a part at a time when a process is about to
/// use it. The library sends paths there, so that stdio and the directory functions need no stand-ins.
class Mirror {
public:
    explicit Mirror(std::string folder) : folder_(std::move(folder)) {}

    /// Absolute, with no zero byte and no empty, "." or ".." part.
    static bool is_plain(std::string_view path);

    /// `depth` is a `bridge_depth`. Gives 0 or a negative errno. It runs in a task, and may sleep.
    int refresh(std::string_view path, unsigned depth, bridge_node& node);

private:
    int copy_file(const std::string& path, unsigned depth, bridge_node& node);
    int copy_entries(const std::string& path);
    [[nodiscard]] std::string place_of(const std::string& path) const { return folder_ + BRIDGE_MIRROR + path; }

    const std::string folder_;
    std::atomic<unsigned> drafts_ = 0;
};

}  // namespace verbsim::uapi::bridge
