// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/module/seen_files.hpp"

#include <sys/stat.h>

#include <ctime>

#include "core/base/text.hpp"
#include "sim/module/digest.hpp"
#include "sim/support/files.hpp"

namespace verbsim::sim {
namespace {

constexpr std::int64_t second_ns = 1'000'000'000;

std::int64_t in_nanoseconds(const timespec& time) {
    return time.tv_sec * second_ns + time.tv_nsec;
}

SeenFile look_at(const std::string& path) {
    struct stat status {};
    if (stat(path.c_str(), &status) != 0) {
        return {};
    }
    const std::int64_t changed_ns = in_nanoseconds(status.st_ctim);
    const std::int64_t tick_ns = status.st_ctim.tv_nsec == 0 ? 2 * second_ns : second_ns / 50;
    Digest stamp;
    stamp.add_word(status.st_dev).add_word(status.st_ino).add_word(static_cast<std::uint64_t>(status.st_size));
    stamp.add_word(static_cast<std::uint64_t>(in_nanoseconds(status.st_mtim)));
    stamp.add_word(static_cast<std::uint64_t>(changed_ns));
    return {{}, stamp.low_word(), changed_ns, S_ISREG(status.st_mode), changed_ns + tick_ns < file_clock_ns()};
}

}  // namespace

std::int64_t file_clock_ns() {
    timespec now{};
    clock_gettime(CLOCK_REALTIME, &now);
    return in_nanoseconds(now);
}

const SeenFile& SeenFiles::at(const std::string& name) {
    const auto [entry, is_new] = files_.try_emplace(name);
    SeenFile& file = entry->second;
    if (is_new) {
        const std::string path = roots_.path_of(name);
        file = look_at(path);
        file.name = name;
        // A link that leads nowhere can come to life with no change to its folder.
        struct stat link {};
        const std::size_t slash = name.rfind('/');
        const bool is_absent = file.stamp == 0 && lstat(path.c_str(), &link) != 0;
        file.witness =
            is_absent && slash != 0 && slash != std::string::npos ? at(name.substr(0, slash)).witness : &file;
    }
    return file;
}

std::string SeenFiles::text_of(const SeenFile& file) const {
    constexpr std::size_t most_bytes = std::size_t{256} << 20U;
    std::string text;
    try {
        text = with_plain_line_ends(read_file(roots_.path_of(file.name), most_bytes));
        file.digest = sim::digest_of(text);
    } catch (const InputError&) {
        file.digest = "unreadable";
    }
    return text;
}

const std::string& SeenFiles::digest_of(const SeenFile& file) const {
    if (file.digest.empty()) {
        text_of(file);
    }
    return file.digest;
}

bool SeenFiles::is_unchanged_since(const SeenFile& file, std::int64_t started_ns) const {
    // A date in the future is another clock's, and tells nothing.
    const bool is_fresh = file.changed_ns >= started_ns && file.changed_ns <= file_clock_ns();
    return !is_fresh && look_at(roots_.path_of(file.name)).stamp == file.stamp;
}

}  // namespace verbsim::sim
