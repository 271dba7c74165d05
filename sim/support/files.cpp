// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/support/files.hpp"

#include <fcntl.h>
#include <glib.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <memory>

#include "core/base/descriptor.hpp"
#include "core/base/text.hpp"

namespace verbsim::sim {
namespace {

bool write_all(int descriptor, std::string_view contents) {
    while (!contents.empty()) {
        const ssize_t written = write(descriptor, contents.data(), contents.size());
        if (written >= 0) {
            contents.remove_prefix(static_cast<std::size_t>(written));
        } else if (errno != EINTR) {
            return false;
        }
    }
    return true;
}

}  // namespace

std::string read_file(const std::filesystem::path& path, std::size_t limit_bytes) {
    // Without O_NONBLOCK, opening a FIFO would wait for a writer.
    const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
    struct stat status {};
    if (file.get() < 0 || fstat(file.get(), &status) != 0) {
        throw InputError("cannot read {}: {}", path.string(), std::strerror(errno));
    }
    if (!S_ISREG(status.st_mode)) {
        throw InputError("cannot read {}: it is {}", path.string(),
                         S_ISDIR(status.st_mode) ? "a folder" : "not a regular file");
    }
    std::string contents;
    std::array<char, 16384> block;
    while (static_cast<std::size_t>(status.st_size) <= limit_bytes && contents.size() <= limit_bytes) {
        const ssize_t count = read(file.get(), block.data(), block.size());
        if (count == 0) {
            return contents;
        }
        if (count > 0) {
            contents.append(block.data(), static_cast<std::size_t>(count));
        } else if (errno != EINTR) {
            throw InputError("cannot read {}: {}", path.string(), std::strerror(errno));
        }
    }
    throw InputError("{} is too large: the limit is {}", path.string(), counted(limit_bytes, "byte"));
}

void write_file_atomically(const std::filesystem::path& path, std::string_view contents) {
    const std::filesystem::path folder = path.has_parent_path() ? path.parent_path() : ".";
    std::error_code error;
    std::filesystem::create_directories(folder, error);
    if (error) {
        throw InputError("cannot create the folder {}: {}", folder.string(), error.message());
    }
    // Renaming would put a file in the place of a device or a socket.
    if (std::filesystem::is_other(path, error)) {
        throw InputError("cannot write {}: it is not a regular file", path.string());
    }
    for (unsigned attempt = 0;; ++attempt) {
        const std::filesystem::path draft = folder / fmt::format(".verbsim-{}-{}", getpid(), attempt);
        Descriptor file(open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
        if (file.get() < 0 && errno == EEXIST) {
            continue;
        }
        if (file.get() >= 0 && write_all(file.get(), contents) && close(file.release()) == 0 &&
            rename(draft.c_str(), path.c_str()) == 0) {
            return;
        }
        const int cause = errno;
        unlink(draft.c_str());
        throw InputError("cannot write {}: {}", path.string(), std::strerror(cause));
    }
}

std::string with_plain_line_ends(std::string_view text) {
    std::unique_ptr<char, decltype(&g_free)> converted(nullptr, g_free);
    if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
        gsize used = 0;
        gsize length = 0;
        converted.reset(g_convert(text.data(), std::ssize(text), "UTF-8", "UTF-16", &used, &length, nullptr));
        text = converted != nullptr ? std::string_view(converted.get(), length) : text;
    } else if (constexpr std::string_view mark = "\xEF\xBB\xBF"; text.starts_with(mark)) {
        text.remove_prefix(mark.size());
    }
    std::string plain;
    plain.reserve(text.size());
    for (std::size_t end = text.find('\r'); end != std::string_view::npos; end = text.find('\r')) {
        plain += text.substr(0, end);
        const std::size_t next = std::min(text.find_first_not_of('\r', end), text.size());
        text.remove_prefix(next);
        plain.append(text.starts_with('\n') ? 0 : next - end, '\n');
    }
    return plain += text;
}

}  // namespace verbsim::sim
