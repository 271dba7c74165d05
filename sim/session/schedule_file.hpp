// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "sim/session/session.hpp"

namespace verbsim::sim {

/// A schedule as it is stored: JSON with a version, free of this process's addresses. docs/commands.md has the format.
struct ScheduleFile {
    struct StoredModule {
        std::string source_digest;
        std::string code_digest;
        /// From the start of its image.
        std::vector<std::uint64_t> racing_offsets;
    };

    struct StoredFinding {
        std::string kind;
        std::vector<std::string> locks;

        friend bool operator==(const StoredFinding&, const StoredFinding&) = default;
    };

    Setup setup;
    /// The scenarios and the paths of the modules, those of drivers too, without the patches.
    std::vector<std::string> sources;
    /// One for each target; empty digests for a scenario that is built into verbsim.
    std::vector<StoredModule> modules;
    /// One for each device; empty unless its profile is a file, or it has a model.
    std::vector<std::string> profile_digests;
    /// For a Linux tree: `Core::name()` and `Core::digest()`, and each of its images.
    std::string linux_name;
    std::string linux_digest;
    std::vector<StoredModule> linux_modules;
    std::uint64_t seed = 0;
    engine::Decisions decisions;
    std::optional<PlannedFault> fault;
    /// How it ended.
    std::vector<StoredFinding> findings;
};

/// Where a schedule's sources are looked for first: at the same path from the schedule as when it was saved, in its own
/// folder, or at the same absolute path.
enum class SourcePlace : std::uint8_t { relative, beside, absolute };

/// Both throw InputError.
void save_schedule(const std::filesystem::path& path, const Session& session, const Recording& recording);
ScheduleFile read_schedule(const std::filesystem::path& path, SourcePlace place = SourcePlace::relative,
                           const std::string& linux_tree = "");

/// The schedule in the terms of a session made from `file.setup`. Throws InputError if a module or a profile
/// has changed.
Schedule bind_schedule(const ScheduleFile& file, const Session& session);

bool ends_as_recorded(const ScheduleFile& file, const Recording& recording);
/// Whether the file's findings are all among these, in any order.
bool has_recorded_findings(const ScheduleFile& file, const std::vector<Finding>& findings);

}  // namespace verbsim::sim
