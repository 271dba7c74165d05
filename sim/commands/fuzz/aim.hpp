// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "sim/commands/fuzz/change.hpp"
#include "sim/module/core.hpp"
#include "sim/module/symbols.hpp"
#include "sim/search/fuzz/campaign.hpp"

namespace verbsim::sim {

/// How the code that runs stands to a change: what is near it, and which of its lines have run.
class Aim {
public:
    /// Nothing counts the lines of headers, of tables, or of the kernel outside RDMA's modules, so theirs is unknown.
    enum class Reach : std::uint8_t { never, unknown, ran };

    explicit Aim(const Change& change);

    /// `after` says which state of the tree the symbols are of.
    Nearness nearness(Site site, Symbols& symbols, bool after);

    [[nodiscard]] const std::set<std::string>& changed_functions() const { return changed_functions_; }

    /// Takes note of what has run in the open session, which is of the changed tree.
    void note_coverage(const Core& core);
    /// Changed lines, by file, and by the best of all such sessions.
    [[nodiscard]] std::vector<std::pair<std::string, int>> lines_with(Reach wanted) const;

private:
    using Line = std::pair<std::string, int>;

    static Reach reach_of(int line, FileChange::Lines function, const std::map<int, std::uint64_t>& runs);
    /// The names of the functions in a file that call a changed one.
    const std::set<std::string>& callers_in(const std::string& file);

    const Change& change_;
    std::set<std::string> changed_functions_;
    std::map<std::string, std::set<std::string>> callers_by_file_;
    std::map<Line, Reach> lines_;
};

}  // namespace verbsim::sim
