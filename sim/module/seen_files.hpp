// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>

#include "sim/module/roots.hpp"

namespace verbsim::sim {

/// A path that a build depends on, as it was when the build first looked. Symbolic links are followed.
struct SeenFile {
    /// As `Roots` names it.
    std::string name;
    /// Of its inode, size and times; 0 if there is nothing.
    std::uint64_t stamp = 0;
    std::int64_t changed_ns = 0;
    bool is_regular = false;
    /// It was old enough that any later edit must change the stamp, however coarse the file system's clock.
    bool is_settled = true;
    /// Whose stamp changes when it does: its own, or for what is absent, that of the nearest folder above it.
    const SeenFile* witness = nullptr;
    /// Filled when first asked for.
    mutable std::string digest = {};
};

/// All that one build has looked at, so that it asks the host about each path once.
class SeenFiles {
public:
    explicit SeenFiles(Roots roots) : roots_(std::move(roots)) {}

    const SeenFile& at(const std::string& name);
    /// Without a byte-order mark or CRLF. Empty if it cannot be read.
    std::string text_of(const SeenFile& file) const;
    /// Of that text.
    const std::string& digest_of(const SeenFile& file) const;
    /// Whether a tool that started at that time saw the file as this build did.
    [[nodiscard]] bool is_unchanged_since(const SeenFile& file, std::int64_t started_ns) const;

    [[nodiscard]] const Roots& roots() const { return roots_; }

private:
    Roots roots_;
    std::unordered_map<std::string, SeenFile> files_;
};

/// On the clock that dates files.
std::int64_t file_clock_ns();

}  // namespace verbsim::sim
