// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <memory>
#include <string>

namespace verbsim::sim {

/// A new folder that only this user can enter, removed with its contents by the process that made it.
class ScratchFolder {
public:
    /// Creates `parent` too. Throws InputError.
    explicit ScratchFolder(const std::filesystem::path& parent);
    ScratchFolder(const ScratchFolder&) = delete;
    ScratchFolder& operator=(const ScratchFolder&) = delete;
    ~ScratchFolder();

    [[nodiscard]] const std::filesystem::path& path() const { return path_; }

private:
    std::filesystem::path path_;
    pid_t owner_;
};

/// Where built things are kept. An entry appears whole, by a rename, so runs share the cache without a lock.
class Cache {
public:
    /// The user's cache, or a temporary one that lasts as long as this object if that cannot be written.
    Cache();

    [[nodiscard]] std::filesystem::path entry(const std::string& name) const { return root_ / name; }
    /// A place to make entries in.
    [[nodiscard]] ScratchFolder scratch() const { return ScratchFolder(root_); }
    /// Moves a finished file from a scratch folder into the cache.
    void publish(const std::filesystem::path& file, const std::string& name) const;

private:
    std::filesystem::path root_;
    std::unique_ptr<ScratchFolder> stand_in_;
};

}  // namespace verbsim::sim
