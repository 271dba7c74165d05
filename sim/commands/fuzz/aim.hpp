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
    /// Nothing counts lines outside functions, or the kernel's outside RDMA's modules, so theirs is unknown.
    enum class Reach : std::uint8_t { never, unknown, ran };

    explicit Aim(const Change& change);

    /// `after` says which state of the tree the symbols are of.
    Nearness nearness(Site site, Symbols& symbols, bool after);

    [[nodiscard]] const std::set<std::string>& changed_functions() const { return changed_functions_; }
    /// Whether more than functions change, so that code which is not near may behave otherwise too.
    [[nodiscard]] bool may_matter_anywhere() const {
        return changed_functions_.empty() || changed_names_ != changed_functions_ || !change_.build_files.empty();
    }

    /// Takes note of what has run in the open session, which is of the changed tree.
    void note_coverage(const Core& core);
    /// The same, for a session of the tree before.
    void note_old_coverage();
    /// The removed lines that had code, and ran in no such session.
    [[nodiscard]] std::vector<std::pair<std::string, int>> unreached_removed_lines() const;
    /// Changed lines, by file, and by the best of all such sessions.
    [[nodiscard]] std::vector<std::pair<std::string, int>> lines_with(Reach wanted) const;

private:
    using Line = std::pair<std::string, int>;

    static Reach reach_of(int line, FileChange::Lines function, const std::map<int, std::uint64_t>& runs);
    /// Whether the kernel outside RDMA's modules has the function, or has it inlined.
    bool has_uncounted_code(const Core& core, const std::string& file, FileChange::Lines function);
    /// The names of the functions in a file that call a changed one, or use another changed definition.
    const std::set<std::string>& callers_in(const std::string& file);

    const Change& change_;
    std::set<std::string> changed_files_;
    std::set<std::string> changed_functions_;
    /// Of functions and of other definitions.
    std::set<std::string> changed_names_;
    std::optional<std::set<Line>> uncounted_lines_;
    std::map<std::string, std::set<std::string>> callers_by_file_;
    std::map<Line, Reach> lines_;
    std::map<Line, std::uint64_t> runs_of_removed_;
};

}  // namespace verbsim::sim
