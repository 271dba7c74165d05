// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <filesystem>
#include <optional>
#include <set>

#include "sim/session/schedule_file.hpp"

/// Which file a schedule goes to, and which sources a saved one means.
namespace verbsim::sim {

/// The folder into which one command saves the schedules of one session.
class ScheduleFolder {
public:
    /// `saved` has the files that the command has saved so far, in this session or in others.
    ScheduleFolder(std::filesystem::path folder, const Session& session, std::set<std::filesystem::path>& saved)
        : folder_(std::move(folder)), session_(session), saved_(saved) {}

    /// Saves as the first of NAME.schedule, NAME-2.schedule and so on that is free, or that an earlier command saved
    /// for these same modules. Throws InputError.
    std::filesystem::path save(const std::string& name, const Recording& recording);

private:
    std::filesystem::path folder_;
    const Session& session_;
    std::set<std::filesystem::path>& saved_;
};

/// Reads a schedule and makes its session, from the place where its sources are as they were recorded. Throws
/// InputError if there is none.
/// `linux_tree`, unless it is empty, is another checkout of the tree that the file names.
ScheduleFile open_schedule(const std::filesystem::path& path, const std::string& linux_tree,
                           std::optional<Session>& session);

}  // namespace verbsim::sim
