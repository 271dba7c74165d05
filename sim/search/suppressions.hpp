// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "core/base/finding.hpp"
#include "sim/module/symbols.hpp"

namespace verbsim::sim {

/// Known findings that are not to be reported. Each line of a file is `KIND:PATTERN`, where KIND may be `*`, and the
/// pattern, with `*` and `?` as wildcards, is one of the finding's locks, or the function, file or `file:line` of one
/// of its sites. `CALLEE < CALLER < ...` is a pattern for where it happens, and then for each caller in turn. `with
/// PATTERN` asks for another of its locks or sites too. A last `while PATTERN` asks that another task is in such a
/// call, or that such a call in a tree queued work that has not ended.
class Suppressions {
public:
    /// Throws InputError, with the line.
    void add_file(const std::filesystem::path& path);
    /// The same for lines that were read from `path`.
    void add_text(std::string_view text, const std::filesystem::path& path);

    [[nodiscard]] bool match(const Finding& finding, Symbols& symbols) const;

private:
    struct Rule {
        std::optional<Kind> kind;
        /// Several for a chain of calls.
        std::vector<std::string> patterns;
        /// What follows `with` and `while`, if anything.
        std::string also;
        std::string meanwhile;
    };

    std::vector<Rule> rules_;
};

}  // namespace verbsim::sim
