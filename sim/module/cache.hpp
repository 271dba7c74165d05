// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "core/base/descriptor.hpp"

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

/// Where built things are kept. An entry is named KIND/NAME, where the name has a digest in it, and is a file or a
/// folder. It appears whole, by a rename, so runs share the cache. Past a limit, the entries that were used longest
/// ago are removed.
class Cache {
public:
    /// The user's cache, or a temporary one that lasts as long as this object if that cannot be written.
    /// Throws InputError.
    Cache();

    [[nodiscard]] std::filesystem::path path_of(const std::string& entry) const { return root_ / entry; }
    /// The same, and notes that the entry is in use.
    [[nodiscard]] std::filesystem::path use(const std::string& entry) const;
    /// A place to make entries in.
    [[nodiscard]] ScratchFolder scratch() const { return ScratchFolder(root_ / "verbsim.scratch"); }

    /// Moves a file from a scratch folder to the entry PREFIX DIGEST SUFFIX, with the digest of its contents, and gives
    /// that name.
    [[nodiscard]] std::string keep(const std::filesystem::path& file, const std::string& prefix,
                                   const std::string& suffix) const;
    /// Whether an entry that `keep` made is there and undamaged. Notes that it is in use.
    [[nodiscard]] bool holds(const std::string& entry) const;

    /// Stores a text at `path` below the cache.
    void write(const std::string& path, std::string_view text) const;
    /// Empty if the text is absent or damaged.
    [[nodiscard]] std::optional<std::string> read(const std::string& path) const;

    /// Keeps other runs from making the same folder entry, for as long as the descriptor is open. Empty if one of them
    /// is at it.
    [[nodiscard]] std::optional<Descriptor> try_lock(const std::string& entry) const;
    /// The same, but waits.
    [[nodiscard]] Descriptor lock(const std::string& entry) const;

    /// Counts what was added, and prunes the cache when it is time.
    void note_growth(std::uint64_t bytes) const;

private:
    std::filesystem::path root_;
    std::uint64_t limit_bytes_;
    std::unique_ptr<ScratchFolder> stand_in_;
};

/// Removes entries, those unused for longest first, until the rest fit three quarters of the limit. It spares what a
/// running build may need, and whatever verbsim did not put there.
void prune_cache(const std::filesystem::path& root, std::uint64_t limit_bytes);

/// In a folder entry, the file whose time of access stands for the folder's, which any listing would change.
inline constexpr const char* use_marker = "used";

}  // namespace verbsim::sim
