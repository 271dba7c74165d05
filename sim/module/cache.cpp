// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/module/cache.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <charconv>
#include <cstdlib>
#include <cstring>
#include <ctime>

#include "core/base/text.hpp"
#include "sim/module/digest.hpp"
#include "sim/support/files.hpp"
#include "sim/support/strings.hpp"

namespace verbsim::sim {
namespace {

namespace fs = std::filesystem;

/// A larger entry is too slow to read at each start. It is synced, its date is given `seal_ns` as its fraction of a
/// second, and it is read again only if a write has changed that.
constexpr std::uint64_t always_verified_bytes = std::uint64_t{2} << 20U;
constexpr long seal_ns = 1000;

/// Empty if the environment names none.
fs::path configured_root() {
    if (const fs::path own = environment_variable("VERBSIM_CACHE"); !own.empty()) {
        return fs::absolute(own);
    }
    if (const fs::path caches = environment_variable("XDG_CACHE_HOME"); caches.is_absolute()) {
        return caches / "verbsim";
    }
    const fs::path home = environment_variable("HOME");
    return home.is_absolute() ? home / ".cache/verbsim" : fs::path();
}

std::uint64_t configured_limit() {
    std::uint32_t mebibytes = 4096;
    const std::string text = environment_variable("VERBSIM_CACHE_MIB");
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), mebibytes);
    if (!text.empty() && (error != std::errc() || end != text.data() + text.size())) {
        throw InputError("VERBSIM_CACHE_MIB is '{:.40}', and must be a whole number of mebibytes", text);
    }
    return std::uint64_t{mebibytes} << 20U;
}

void seal(const fs::path& file) {
    const std::array<timespec, 2> times{{{0, UTIME_NOW}, {std::time(nullptr), seal_ns}}};
    utimensat(AT_FDCWD, file.c_str(), times.data(), 0);
}

Descriptor open_lock(const fs::path& folder) {
    fs::create_directories(folder);
    return Descriptor(open((folder / use_marker).c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
}

}  // namespace

ScratchFolder::ScratchFolder(const fs::path& parent) : owner_(getpid()) {
    std::error_code error;
    fs::create_directories(parent, error);
    std::string name = fs::absolute(parent) / "verbsim-XXXXXX";
    if (error || mkdtemp(name.data()) == nullptr) {
        throw InputError("cannot build modules in {}: {}; set VERBSIM_CACHE to a folder that you can write",
                         parent.string(), error ? error.message() : std::strerror(errno));
    }
    path_ = name;
}

ScratchFolder::~ScratchFolder() {
    if (getpid() == owner_) {
        std::error_code ignored;
        fs::remove_all(path_, ignored);
    }
}

Cache::Cache() : root_(configured_root()), limit_bytes_(configured_limit()) {
    std::error_code error;
    fs::create_directories(root_, error);
    if (!error && access(root_.c_str(), R_OK | W_OK | X_OK) == 0) {
        return;
    }
    const std::string problem = root_.empty() ? "none of VERBSIM_CACHE, XDG_CACHE_HOME and HOME names a cache"
                                              : fmt::format("cannot write the cache {}: {}", root_.string(),
                                                            error ? error.message() : std::strerror(errno));
    fmt::print(stderr, "verbsim: {}; building in a temporary folder\n", problem);
    const fs::path temporary = environment_variable("TMPDIR");
    stand_in_ = std::make_unique<ScratchFolder>(temporary.empty() ? "/tmp" : temporary);
    root_ = stand_in_->path();
}

fs::path Cache::use(const std::string& entry) const {
    const fs::path path = path_of(entry);
    const std::array<timespec, 2> times{{{0, UTIME_NOW}, {0, UTIME_OMIT}}};
    const Descriptor marker(open((path / use_marker).c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666));
    if (marker.get() >= 0) {
        futimens(marker.get(), times.data());
    } else {
        utimensat(AT_FDCWD, path.c_str(), times.data(), 0);
    }
    return path;
}

std::string Cache::keep(const fs::path& file, const std::string& prefix, const std::string& suffix) const {
    const std::string entry = prefix + digest_of_file(file) + suffix;
    const fs::path destination = path_of(entry);
    const std::uint64_t bytes = fs::file_size(file);
    if (bytes > always_verified_bytes) {
        fdatasync(Descriptor(open(file.c_str(), O_RDONLY | O_CLOEXEC)).get());
    }
    seal(file);
    std::error_code error;
    fs::create_directories(destination.parent_path(), error);
    if (!error) {
        fs::rename(file, destination, error);
    }
    if (error) {
        throw InputError("cannot write {}: {}", destination.string(), error.message());
    }
    note_growth(bytes);
    return entry;
}

bool Cache::holds(const std::string& entry) const {
    const fs::path path = path_of(entry);
    struct stat status {};
    if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) {
        return false;
    }
    const bool is_trusted =
        static_cast<std::uint64_t>(status.st_size) > always_verified_bytes && status.st_mtim.tv_nsec == seal_ns;
    if (!is_trusted && entry.find(digest_of_file(path)) == std::string::npos) {
        return false;
    }
    seal(path);
    return true;
}

void Cache::write(const std::string& path, std::string_view text) const {
    write_file_atomically(path_of(path), digest_of(text).append(text));
    note_growth(text.size());
}

std::optional<std::string> Cache::read(const std::string& path) const {
    constexpr std::size_t most_bytes = std::size_t{64} << 20U;
    try {
        std::string text = read_file(use(path), most_bytes);
        const std::string digest = text.substr(0, Digest::hex_digits);
        if (digest_of(text.erase(0, digest.size())) == digest) {
            return text;
        }
    } catch (const InputError&) {
        // What is absent or unreadable is made afresh.
    }
    return {};
}

std::optional<Descriptor> Cache::try_lock(const std::string& entry) const {
    Descriptor file = open_lock(path_of(entry));
    if (flock(file.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        return {};
    }
    return file;
}

Descriptor Cache::lock(const std::string& entry) const {
    Descriptor file = open_lock(path_of(entry));
    flock(file.get(), LOCK_EX);
    return file;
}

void Cache::note_growth(std::uint64_t bytes) const {
    // The length of this file counts blocks, so that runs can add to it with no lock.
    constexpr std::uint64_t block_bytes = 16 << 10;
    constexpr std::uint64_t prunings_per_limit = 8;
    const Descriptor tally(open((root_ / "verbsim.growth").c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
    const std::string marks(bytes / block_bytes + 1, '.');
    if (::write(tally.get(), marks.data(), marks.size()) > 0 &&
        static_cast<std::uint64_t>(lseek(tally.get(), 0, SEEK_CUR)) * block_bytes > limit_bytes_ / prunings_per_limit &&
        ftruncate(tally.get(), 0) == 0) {
        prune_cache(root_, limit_bytes_);
    }
}

}  // namespace verbsim::sim
