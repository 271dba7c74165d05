// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sim/module/diff.hpp"
#include "sim/module/module.hpp"
#include "sim/setup/iwpmd_mode.hpp"

namespace verbsim::sim {

/// What a machine is made of and how it checks: everything that a schedule depends on beside its own decisions.
struct Setup {
    /// Scenarios' names and modules' paths, in the order of loading.
    std::vector<std::string> targets;
    /// The values of --device. With none, a scenario brings its own.
    std::vector<std::string> devices;
    /// The value of --linux; empty for the built-in core.
    std::string linux_tree;
    /// What is applied to that tree. A session moves its `patches` here.
    std::vector<Diff> diffs;
    /// Of the tree: these count as patched too, so that two states of it are checked alike.
    std::vector<std::string> changed_files;
    std::vector<std::string> changed_functions;
    /// The values of --patch: files of diffs for that tree, or else modules whose functions replace the built-in
    /// core's.
    std::vector<std::string> patches;
    /// May hold "all".
    std::vector<std::string> fixes;
    std::vector<Parameter> parameters;
    /// The values of --fabric, joined by commas; empty for none.
    std::string fabric;
    /// Real threads in place of the deterministic engine. Such a run has no schedule.
    bool threaded = false;
    /// False, which needs `threaded`, leaves out the lock validator, the memory checker and the modules' hooks.
    bool checks = true;
    /// A port mapper daemon that starts before the targets load.
    std::optional<IwpmdMode> iwpmd;
    /// The values of --expect-error, as negative errnos.
    std::vector<int> expected_errors;
    bool race_timeouts = false;
    bool report_races = false;
    /// False for `--memory-model sc`.
    bool reorders = true;
    /// The user's modules count how often each of their lines runs.
    bool coverage = false;
    /// 0 stands for the default.
    std::uint64_t step_limit = 0;
};

}  // namespace verbsim::sim
