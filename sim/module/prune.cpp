// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <sys/stat.h>

#include <algorithm>
#include <ctime>
#include <vector>

#include "sim/module/cache.hpp"
#include "sim/module/digest.hpp"

namespace verbsim::sim {
namespace {

namespace fs = std::filesystem;

/// A build that is running has used all that it still needs more lately than this.
constexpr time_t spared_seconds = 15 * 60;
constexpr time_t abandoned_seconds = 3 * 60 * 60;

struct PrunedEntry {
    fs::path path;
    time_t used;
    std::uint64_t bytes;
};

struct stat link_status(const fs::path& path) {
    struct stat status {};
    lstat(path.c_str(), &status);
    return status;
}

bool has_digest(const fs::path& path) {
    const std::string stem = path.stem();
    return stem.size() >= Digest::hex_digits &&
           stem.find_first_not_of("0123456789abcdef", stem.size() - Digest::hex_digits) == std::string::npos;
}

PrunedEntry measure(const fs::path& path) {
    constexpr std::uint64_t block_bytes = 512;
    const struct stat status = link_status(path);
    PrunedEntry entry{path, status.st_atime, static_cast<std::uint64_t>(status.st_blocks) * block_bytes};
    if (S_ISDIR(status.st_mode)) {
        entry.used = std::max(status.st_mtime, link_status(path / use_marker).st_atime);
        std::error_code error;
        for (fs::recursive_directory_iterator each(path, error), end; each != end; each.increment(error)) {
            entry.bytes += static_cast<std::uint64_t>(link_status(each->path()).st_blocks) * block_bytes;
        }
    }
    return entry;
}

}  // namespace

void prune_cache(const fs::path& root, std::uint64_t limit_bytes) {
    const time_t now = std::time(nullptr);
    std::error_code error;
    std::vector<PrunedEntry> entries;
    std::uint64_t total_bytes = 0;
    for (const char* kind : {"generated", "memos", "modules", "objects", "records", "trees", "views"}) {
        for (const fs::directory_entry& each : fs::directory_iterator(root / kind, error)) {
            if (has_digest(each.path())) {
                total_bytes += entries.emplace_back(measure(each.path())).bytes;
            }
        }
    }
    // An interrupted build leaves its scratch folders.
    for (const fs::directory_entry& each : fs::directory_iterator(root / "verbsim.scratch", error)) {
        if (link_status(each.path()).st_mtime < now - abandoned_seconds) {
            fs::remove_all(each.path(), error);
        }
    }
    std::sort(entries.begin(), entries.end(), [](const auto& one, const auto& other) { return one.used < other.used; });
    for (const PrunedEntry& entry : entries) {
        if (total_bytes <= limit_bytes / 4 * 3 || entry.used > now - spared_seconds) {
            break;
        }
        fs::remove_all(entry.path, error);
        total_bytes -= entry.bytes;
    }
}

}  // namespace verbsim::sim
