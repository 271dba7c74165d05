// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <string>
#include <vector>

#include "sim/commands/request.hpp"
#include "sim/output/verdict.hpp"
#include "sim/search/suppressions.hpp"
#include "sim/session/session.hpp"

namespace verbsim::sim {

/// The findings that set no status: those that the user suppresses, and Linux's own known bugs where Linux is not what
/// the command tests.
class KnownFindings {
public:
    /// Throws InputError.
    explicit KnownFindings(const Request& request);

    /// Call it once the session is made, and before the rest.
    void use_for(Session& session);

    /// From now on they are findings like any other.
    void show_linux_bugs() { bugs_.clear(); }

    [[nodiscard]] bool match(const Finding& finding) const;
    [[nodiscard]] bool is_suppressed(const Finding& finding) const;
    /// Adds it to `existing` if it is a known bug of Linux's that is not there yet. False if it is none.
    bool note_if_existing(const Finding& finding, std::vector<BriefFinding>& existing) const;

    /// For a search: gives the verdict the suppressed hits, as `existing` or as a count.
    void account_for(const std::vector<Hit>& hits, Verdict& verdict) const;

private:
    struct LinuxBug {
        std::string description;
        Suppressions rules = {};
        bool is_patched = false;
    };

    [[nodiscard]] const LinuxBug* bug_behind(const Finding& finding) const;

    Command command_;
    Suppressions suppressions_;
    std::vector<LinuxBug> bugs_;
    Session* session_ = nullptr;
};

/// A verdict on code that never ran to its end is no verdict.
void note_if_cut_short(Verdict& verdict, const Gaps& gaps);

}  // namespace verbsim::sim
