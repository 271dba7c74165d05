// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "uapi/bridge/mirror.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <set>

#include "core/base/descriptor.hpp"
#include "uapi/services.hpp"

namespace verbsim::uapi::bridge {

bool Mirror::is_plain(std::string_view path) {
    const std::string closed = std::string(path) + '/';
    return path.starts_with('/') && path.find('\0') == std::string::npos && closed.find("//") == std::string::npos &&
           closed.find("/./") == std::string::npos && closed.find("/../") == std::string::npos;
}

int Mirror::refresh(std::string_view path, unsigned depth, bridge_node& node) {
    kernel::NodeStatus status{};
    if (const int error = is_plain(path) ? kernel::stat_node(path, status) : -ENOENT; error != 0) {
        return error;
    }
    node = {status.mode, status.major, status.minor, S_ISREG(status.mode) ? std::uint32_t{attribute_bytes} : 0, 0};
    const std::string whole(path);
    const std::filesystem::path place = place_of(whole);
    std::error_code error;
    std::filesystem::create_directories(S_ISDIR(status.mode) ? place : place.parent_path(), error);
    if (error) {
        return -error.value();
    }
    if (!S_ISDIR(status.mode)) {
        return copy_file(whole, depth, node);
    }
    return depth != BRIDGE_NAME ? copy_entries(whole) : 0;
}

int Mirror::copy_file(const std::string& path, unsigned depth, bridge_node& node) {
    const std::string place = place_of(path);
    const bool reads = S_ISREG(node.mode) && depth != BRIDGE_NAME;
    if (!reads && access(place.c_str(), F_OK) == 0) {
        return 0;
    }
    std::array<char, attribute_bytes> text{};
    const long length = reads ? kernel::read_node(path, text) : 0;
    node.read_error = length < 0 ? static_cast<int>(length) : 0;
    // Whoever has the old text open keeps it whole.
    const std::string draft = folder_ + "/draft" + std::to_string(drafts_++);
    const Descriptor file(open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0));
    // A short count sets no errno.
    errno = file.get() < 0 ? errno : ENOSPC;
    if (file.get() < 0 || fchmod(file.get(), node.mode & ACCESSPERMS) != 0 ||
        (length > 0 && write(file.get(), text.data(), static_cast<std::size_t>(length)) != length) ||
        std::rename(draft.c_str(), place.c_str()) != 0) {
        return -errno;
    }
    return 0;
}

int Mirror::copy_entries(const std::string& path) {
    arena::Vector<arena::String> entries;
    if (const int error = kernel::list_node(path, entries); error != 0) {
        return error;
    }
    std::set<std::string> names;
    for (const arena::String& entry : entries) {
        names.insert(entry.c_str());
        bridge_node ignored{};
        refresh(path + '/' + entry.c_str(), BRIDGE_NAME, ignored);
    }
    std::error_code error;
    for (std::filesystem::directory_iterator old(place_of(path), error), end; !error && old != end;
         old.increment(error)) {
        if (std::error_code ignored; !names.contains(old->path().filename())) {
            std::filesystem::remove_all(old->path(), ignored);
        }
    }
    return 0;
}

}  // namespace verbsim::uapi::bridge
