// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/session/schedule_store.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>

#include "core/base/descriptor.hpp"
#include "core/base/text.hpp"

namespace verbsim::sim {
namespace {

namespace fs = std::filesystem;

/// The scenarios, modules and drivers, free of how their paths were spelt.
std::set<std::string> code_of(const std::vector<std::string>& sources) {
    std::set<std::string> code;
    for (const std::string& source : sources) {
        std::error_code error;
        code.insert(source.starts_with('/') ? (fs::weakly_canonical(source, error) / "").string() : source);
    }
    return code;
}

bool is_schedule_of(const fs::path& path, const Session& session) {
    std::vector<std::string> sources;
    for (const Target& target : session.targets()) {
        if (!target.is_patch) {
            sources.push_back(target.is_scenario ? target.name : target.module.source.string());
        }
    }
    try {
        return code_of(read_schedule(path).sources) == code_of(sources);
    } catch (const InputError&) {
        return false;
    }
}

}  // namespace

fs::path ScheduleFolder::save(const std::string& name, const Recording& recording) {
    std::error_code error;
    fs::create_directories(folder_, error);
    // Another verbsim may be choosing a name there. If the folder cannot be opened, saving says why.
    const Descriptor lock(open(folder_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    flock(lock.get(), LOCK_EX);
    for (unsigned number = 1;; ++number) {
        fs::path path = folder_ / fmt::format("{}{}.schedule", name, number == 1 ? "" : fmt::format("-{}", number));
        if (!saved_.contains(path) &&
            (!fs::exists(fs::symlink_status(path, error)) || is_schedule_of(path, session_))) {
            save_schedule(path, session_, recording);
            saved_.insert(path);
            return path;
        }
    }
}

ScheduleFile open_schedule(const fs::path& path, const std::string& linux_tree, std::optional<Session>& session) {
    std::optional<std::string> first_complaint;
    std::set<std::vector<std::vector<std::string>>> tried;
    for (const SourcePlace place : {SourcePlace::relative, SourcePlace::beside, SourcePlace::absolute}) {
        ScheduleFile file = read_schedule(path, place, linux_tree);
        if (file.setup.linux_tree.empty() && !linux_tree.empty()) {
            throw InputError("{} was recorded on the built-in core, so --linux cannot apply", path.string());
        }
        if (!tried.insert({file.setup.targets, file.setup.devices, file.setup.patches, {file.setup.linux_tree}})
                 .second) {
            continue;
        }
        try {
            if (std::error_code error;
                linux_tree.empty() && !file.linux_name.empty() && !fs::exists(file.setup.linux_tree, error)) {
                throw InputError(
                    "this schedule was recorded on {}, in {}; name your checkout of that with --linux TREE",
                    file.linux_name, file.setup.linux_tree);
            }
            bind_schedule(file, session.emplace(file.setup));
            return file;
        } catch (const InputError& error) {
            first_complaint = first_complaint.value_or(error.what());
        }
    }
    throw InputError("{}", first_complaint.value_or(""));
}

}  // namespace verbsim::sim
