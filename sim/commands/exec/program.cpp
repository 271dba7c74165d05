// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/commands/exec/program.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>

#include "core/base/text.hpp"
#include "sim/support/strings.hpp"

namespace verbsim::sim {
namespace {

/// 0, or the errno that running it would give.
int objection_to_running(const std::string& path) {
    struct stat status {};
    if (stat(path.c_str(), &status) != 0 || access(path.c_str(), X_OK) != 0) {
        return errno;
    }
    return S_ISREG(status.st_mode) ? 0 : EACCES;
}

std::string joined_by_colon(const std::string& first, const std::string& second) {
    return first + (first.empty() || second.empty() ? "" : ":") + second;
}

std::string library_path() {
    std::error_code error;
    const auto prefix = std::filesystem::canonical("/proc/self/exe", error).parent_path().parent_path();
    return prefix / "lib/verbsim/libverbsim-preload.so";
}

}  // namespace

std::string find_program(const std::string& name) {
    if (name.find('/') != std::string::npos) {
        if (const int error = objection_to_running(name); error != 0) {
            throw InputError("cannot run {}: {}", name, std::strerror(error));
        }
        return name;
    }
    const std::string folders = std::getenv("PATH") != nullptr ? environment_variable("PATH") : "/bin:/usr/bin";
    for (std::size_t start = 0; start <= folders.size();) {
        const std::size_t end = std::min(folders.find(':', start), folders.size());
        std::string path = (end == start ? "." : folders.substr(start, end - start)) + '/' + name;
        if (objection_to_running(path) == 0) {
            return path;
        }
        start = end + 1;
    }
    throw InputError("there is no program '{}' in PATH", name);
}

Preload::Preload() : path_(library_path()), file_(open(path_.c_str(), O_RDONLY | O_CLOEXEC)) {
    if (file_.get() < 0) {
        throw InputError("cannot read the library that exec preloads, {}: {}", path_, std::strerror(errno));
    }
    // The loader splits LD_PRELOAD at these, and has no way to quote them.
    if (path_.find_first_of(" :$") != std::string::npos) {
        path_ = fmt::format("/proc/{}/fd/{}", getpid(), file_.get());
    }
}

std::vector<std::string> Preload::environment(std::vector<std::string> settings) const {
    settings.push_back("LD_PRELOAD=" + joined_by_colon(environment_variable("LD_PRELOAD"), path_));
    // A program with AddressSanitizer would refuse to start behind any preloaded library.
    settings.push_back("ASAN_OPTIONS=" +
                       joined_by_colon("verify_asan_link_order=0", environment_variable("ASAN_OPTIONS")));
    std::vector<std::string> all;
    for (char** entry = environ; *entry != nullptr; ++entry) {
        const std::string_view text = *entry;
        const std::string_view name = text.substr(0, text.find('=') + 1);
        if (name.empty() ||
            std::none_of(settings.begin(), settings.end(), [&](const auto& ours) { return ours.starts_with(name); })) {
            all.emplace_back(text);
        }
    }
    all.insert(all.end(), settings.begin(), settings.end());
    return all;
}

}  // namespace verbsim::sim
