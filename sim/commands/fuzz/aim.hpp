// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "sim/commands/fuzz/change.hpp"
#include "sim/module/symbols.hpp"
#include "sim/search/fuzz/campaign.hpp"

namespace verbsim::sim {

/// How the code that runs stands to a change: what is near it, and which of its lines have run.
class Aim {
public:
    explicit Aim(const Change& change);

    /// `after` says which state of the tree the symbols are of.
    Nearness nearness(Site site, Symbols& symbols, bool after);

    [[nodiscard]] bool has_functions() const { return !changed_functions_.empty(); }

    /// Takes note of what has run in the open session, which is of the changed tree.
    void note_coverage();
    /// The changed lines that have not run in any such session, by file.
    [[nodiscard]] std::vector<std::pair<std::string, int>> unreached() const;
    [[nodiscard]] bool has_reached_any() const { return !reached_.empty(); }

private:
    using Line = std::pair<std::string, int>;

    /// The names of the functions in a file that call a changed one.
    const std::set<std::string>& callers_in(const std::string& file);

    const Change& change_;
    std::set<std::string> changed_functions_;
    std::map<std::string, std::set<std::string>> callers_by_file_;
    std::set<Line> reached_;
    /// Changed lines that have no code of their own.
    std::set<Line> empty_;
};

}  // namespace verbsim::sim
