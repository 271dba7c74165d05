// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "sim/module/diff.hpp"

namespace verbsim::sim {

/// How one file differs between two states of a tree. Lines count from 1.
class FileChange {
public:
    FileChange(const std::string& before, const std::string& after);

    /// Whether more than comments and white space differ.
    [[nodiscard]] bool changes_code() const { return changes_code_; }
    /// The lines of the new text that were added or changed; for lines that were only removed, the one before them.
    [[nodiscard]] std::set<int> changed_lines() const;
    /// Whether the line lies in a function that has a change.
    [[nodiscard]] bool is_in_changed_function(int line, bool after) const;
    /// Where a line of one text is in the other. One that was changed goes to its counterpart, as near as can be told.
    [[nodiscard]] int moved(int line, bool to_after) const;

private:
    struct Lines {
        /// If there are none, the line before.
        int first = 0;
        int count = 0;
    };

    struct Side {
        std::vector<Lines> hunks;
        std::vector<Lines> changed_functions;
    };

    static void find_functions(const std::string& text, Side& side);

    Side before_;
    Side after_;
    bool changes_code_ = false;
};

/// Two states of one tree, each given by the diffs that lead to it.
struct Change {
    std::vector<Diff> before;
    std::vector<Diff> after;
    /// The C sources and headers that differ, by their paths from the top of the tree.
    std::map<std::string, FileChange> files = {};
    /// Other files that differ and that a build may read.
    std::vector<std::string> build_files = {};
};

/// What the patches do to the tree. With none, what has been done to it since the commit `base`. Throws InputError.
Change change_of(const std::filesystem::path& tree, std::span<const std::string> patches, const std::string& base);

}  // namespace verbsim::sim
