// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "sim/commands/fuzz/definitions.hpp"
#include "sim/module/diff.hpp"

namespace verbsim::sim {

/// How one file differs between two states of a tree. Lines count from 1.
class FileChange {
public:
    struct Lines {
        /// If there are none, the line before.
        int first = 0;
        int count = 0;
        /// False for a change to comments or white space alone.
        bool is_code = true;
    };

    FileChange(const std::string& before, const std::string& after);

    /// Whether more than comments and white space differ.
    [[nodiscard]] bool changes_code() const { return changes_code_; }
    /// The lines of code in the new text that were added or changed; for code that was only removed, the line before.
    [[nodiscard]] const std::set<int>& changed_lines() const { return changed_lines_; }
    /// The lines of code in the old text that were removed, or gave way to fewer.
    [[nodiscard]] const std::set<int>& removed_lines() const { return removed_lines_; }
    /// The function that the line lies in, if that has a change.
    [[nodiscard]] std::optional<Lines> changed_function_at(int line, bool after) const;
    /// Whether it was changed, or is next to a change.
    [[nodiscard]] bool is_at_change(int line, bool after) const;
    /// Those of both texts.
    [[nodiscard]] const std::set<std::string>& changed_functions() const { return changed_names_; }
    /// The macros, tables, members and constants whose lines changed, in either text.
    [[nodiscard]] const std::set<std::string>& changed_definitions() const { return changed_definitions_; }
    /// Where a line of one text is in the other. One that was changed goes to its counterpart, as near as can be told.
    [[nodiscard]] int moved(int line, bool to_after) const;

private:
    struct Side {
        std::vector<Lines> hunks;
        std::vector<Lines> changed_functions;
    };

    static std::set<int> code_in(const std::vector<std::string>& lines, Lines hunk);
    void find_definitions(const std::string& text, const std::vector<std::string>& lines, Side& side);

    Side before_;
    Side after_;
    std::set<int> changed_lines_;
    std::set<int> removed_lines_;
    std::set<std::string> changed_names_;
    std::set<std::string> changed_definitions_;
    bool changes_code_ = false;
};

/// Two states of one tree, each given by the diffs that lead to it.
struct Change {
    std::vector<Diff> before;
    std::vector<Diff> after;
    /// For a series: the title of each patch or commit, and the state that it leaves. The last is `after`.
    std::vector<std::pair<std::string, std::function<std::vector<Diff>()>>> series = {};
    /// The C sources and headers that differ, by their paths from the top of the tree.
    std::map<std::string, FileChange> files = {};
    /// Other files that differ and that a build may read.
    std::vector<std::string> build_files = {};
    /// Not even a document differs.
    bool is_none = false;

    /// The title of the first patch of the series after which something `shows`, given that it does after the last.
    /// Empty if there is only one.
    [[nodiscard]] std::string first_where(const std::function<bool(const std::vector<Diff>&)>& shows) const;
};

/// It has no `series`. Throws InputError.
Change change_between(const std::filesystem::path& tree, std::vector<Diff> before, std::vector<Diff> after);
/// What the patches do to the tree. With none, what has been done to it since the commit `base`. Throws InputError.
Change change_of(const std::filesystem::path& tree, std::span<const std::string> patches, const std::string& base);

}  // namespace verbsim::sim
