// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/commands/new_driver/new_driver.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstring>

#include "core/base/text.hpp"
#include "sim/commands/new_driver/name.hpp"
#include "sim/commands/new_driver/rename.hpp"
#include "sim/support/files.hpp"
#include "sim/support/installation.hpp"

namespace verbsim::sim {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_skeleton_file_bytes = 1U << 20U;

bool is_code(const fs::path& file) {
    const fs::path extension = file.extension();
    return extension == ".c" || extension == ".h" || extension == ".cpp" || extension == ".hpp";
}

/// Relative to `folder`, and without what a build in that folder may have left.
std::vector<fs::path> skeleton_files(const fs::path& folder) {
    std::vector<fs::path> files;
    std::error_code error;
    for (const auto& entry : fs::recursive_directory_iterator(folder, error)) {
        const std::string name = entry.path().filename();
        if ((is_code(name) && !name.ends_with(".mod.c")) || name == "Kbuild" || name == "Kconfig" ||
            name == "CMakeLists.txt" || name == "README.md") {
            files.push_back(entry.path().lexically_relative(folder));
        }
    }
    if (files.empty()) {
        throw InputError("cannot read the skeleton in {}: {}", folder.string(),
                         error ? error.message() : "it is empty");
    }
    std::sort(files.begin(), files.end());
    return files;
}

/// A new folder that is removed again unless it is kept. Signals wait until it is one or the other.
class DraftFolder {
public:
    explicit DraftFolder(fs::path path) : path_(std::move(path)) {
        sigset_t all;
        sigfillset(&all);
        sigprocmask(SIG_BLOCK, &all, &signals_before_);
        if (mkdir(path_.c_str(), 0777) != 0) {
            const int cause = errno;
            sigprocmask(SIG_SETMASK, &signals_before_, nullptr);
            throw cause == EEXIST ? InputError("{} exists already, and new overwrites nothing", path_.string())
                                  : InputError("cannot create the folder {}: {}", path_.string(), std::strerror(cause));
        }
    }
    DraftFolder(const DraftFolder&) = delete;
    DraftFolder& operator=(const DraftFolder&) = delete;

    ~DraftFolder() {
        if (std::error_code error; !kept_) {
            fs::remove_all(path_, error);
        }
        sigprocmask(SIG_SETMASK, &signals_before_, nullptr);
    }

    void keep() { kept_ = true; }

private:
    fs::path path_;
    sigset_t signals_before_{};
    bool kept_ = false;
};

}  // namespace

std::vector<std::string> write_new_driver(const std::string& name) {
    const fs::path skeleton = data_root() / "drivers" / skeleton_name;
    const std::vector<fs::path> files = skeleton_files(skeleton);
    std::vector<std::string> sources;
    sources.reserve(files.size());
    for (const fs::path& file : files) {
        sources.push_back(with_plain_line_ends(read_file(skeleton / file, most_skeleton_file_bytes)));
    }
    check_driver_name(name, sources);

    DraftFolder folder(name);
    std::vector<std::string> written;
    for (std::size_t index = 0; index < files.size(); ++index) {
        written.push_back(fs::path(name) / renamed(files[index].string(), name));
        write_file_atomically(written.back(), (is_code(files[index]) ? renamed_source : renamed)(sources[index], name));
    }
    folder.keep();
    return written;
}

std::string new_driver_advice(const std::string& name, const std::string& program) {
    return fmt::format(
        "{0}/ now holds a RoCE driver and a model of its hardware; see {0}/README.md.\n\n"
        "Check it against the verbs specification, and then its error paths:\n"
        "  {1} conform {0}\n"
        "  {1} conform {0} --faults\n\n"
        "Run a program on it, through the provider in {0}/provider:\n"
        "  {1} exec --device {0} -- ibv_devinfo\n\n"
        "Build it for a real kernel:\n"
        "  make -C /path/to/linux M=\"$PWD/{0}\"\n",
        name, program);
}

}  // namespace verbsim::sim
