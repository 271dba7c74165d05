// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace verbsim::sim {

/// The new contents of files, by their paths from the top of a tree. None for a file that is removed.
using PatchedFiles = std::map<std::string, std::optional<std::string>>;

class Cache;

/// One patch of a series.
struct Diff {
    /// For messages.
    std::string title;
    /// A unified diff, with nothing before it.
    std::string text;
};

/// The patches in these, in order. Each is a diff, one or more mails with diffs in them, or a folder of such files.
/// Throws InputError if one has none.
std::vector<Diff> read_diffs(std::span<const std::string> paths);

/// What applying them in turn would make of the tree, which is only read. Throws InputError, with the hunk if one does
/// not apply.
PatchedFiles apply_diffs(const std::filesystem::path& tree, std::span<const Diff> diffs, const Cache& cache);

}  // namespace verbsim::sim
