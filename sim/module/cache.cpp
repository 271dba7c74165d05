// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/module/cache.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "core/base/text.hpp"
#include "sim/support/strings.hpp"

namespace verbsim::sim {
namespace {

namespace fs = std::filesystem;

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

Cache::Cache() : root_(configured_root()) {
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

void Cache::publish(const fs::path& file, const std::string& name) const {
    const fs::path destination = entry(name);
    std::error_code error;
    fs::create_directories(destination.parent_path(), error);
    if (!error) {
        fs::rename(file, destination, error);
    }
    if (error) {
        throw InputError("cannot write {}: {}", destination.string(), error.message());
    }
}

}  // namespace verbsim::sim
