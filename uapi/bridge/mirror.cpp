// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "uapi/bridge/mirror.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <filesystem>

#include "core/base/descriptor.hpp"
#include "uapi/bridge/interfaces.hpp"

namespace verbsim::uapi::bridge {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view interfaces_folder = "/sys/class/net";

std::vector<fs::path> entries_of(const fs::path& folder) {
    std::vector<fs::path> entries;
    std::error_code error;
    for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
        entries.push_back(entry->path());
    }
    return entries;
}

}  // namespace

bool Mirror::is_interface_path(std::string_view path) {
    return path.starts_with(interfaces_folder) &&
           (path.size() == interfaces_folder.size() || path[interfaces_folder.size()] == '/');
}

bool Mirror::holds(std::string_view path) const {
    return is_interface_path(path) ||
           std::ranges::any_of(prefixes_, [path](const std::string& prefix) { return path.starts_with(prefix); });
}

std::string Mirror::path_of(const std::string& place) const {
    const std::string top = place_of("/");
    return place.starts_with(top) ? place.substr(top.size() - 1) : place;
}

int Mirror::refresh(const std::string& path, Depth depth, Node& node) {
    return is_interface_path(path) ? refresh_interfaces(path, node) : refresh_node(path, depth, node);
}

int Mirror::make_folder(const std::string& path) const {
    std::error_code error;
    fs::create_directories(place_of(path), error);
    return -error.value();
}

// Whoever has the old text open keeps it whole.
int Mirror::write_file(const std::string& path, unsigned mode, std::string_view text) {
    const std::string draft = folder_ + "/draft" + std::to_string(drafts_++);
    const Descriptor file(open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0));
    // A short count sets no errno.
    errno = file.get() < 0 ? errno : ENOSPC;
    const bool written = file.get() >= 0 && fchmod(file.get(), (mode & ACCESSPERMS) | S_IRUSR) == 0 &&
                         write(file.get(), text.data(), text.size()) == static_cast<ssize_t>(text.size()) &&
                         std::rename(draft.c_str(), place_of(path).c_str()) == 0;
    return written ? 0 : -errno;
}

void Mirror::keep_only(const std::string& path, const std::set<std::string>& names) const {
    for (const fs::path& entry : entries_of(place_of(path))) {
        if (std::error_code ignored; !names.contains(entry.filename())) {
            fs::remove_all(entry, ignored);
        }
    }
}

int Mirror::refresh_node(const std::string& path, Depth depth, Node& node) {
    if (const int error = kernel::stat_node(path, node)) {
        return error;
    }
    if (const int error = make_folder(S_ISDIR(node.mode) ? path : fs::path(path).parent_path().string())) {
        return error;
    }
    if (depth == Depth::contents && S_ISREG(node.mode)) {
        std::array<char, attribute_bytes> text{};
        const long length = kernel::read_node(path, text);
        node.read_error = static_cast<int>(std::min(length, 0L));
        return write_file(path, node.mode, {text.data(), static_cast<std::size_t>(std::max(length, 0L))});
    }
    if (!S_ISDIR(node.mode)) {
        return access(place_of(path).c_str(), F_OK) == 0 ? 0 : write_file(path, node.mode, "");
    }
    if (depth == Depth::name) {
        return 0;
    }
    arena::Vector<arena::String> entries;
    const int error = kernel::list_node(path, entries);
    std::set<std::string> names;
    for (const std::string_view name : entries) {
        Node ignored;
        refresh_node(path + '/' + *names.emplace(name).first, Depth::name, ignored);
    }
    keep_only(path, names);
    return error;
}

// The host's interfaces are links to its own folders.
int Mirror::refresh_interfaces(const std::string& path, Node& node) {
    const Interfaces interfaces;
    const std::string top(interfaces_folder);
    node.mode = S_IFDIR | 0755;
    if (path == top) {
        std::set<std::string> names;
        const int error = make_folder(top);
        for (const fs::path& entry : entries_of(top)) {
            const std::string name = entry.filename();
            if (std::error_code ignored; interfaces.named(name) == nullptr && !interfaces.hides(name)) {
                fs::create_symlink(fs::canonical(entry, ignored), place_of(entry), ignored);
                names.insert(name);
            }
        }
        for (const verbsim_interface& interface : interfaces.simulated) {
            make_folder(top + '/' + *names.emplace(interface.name).first);
        }
        keep_only(top, names);
        return error;
    }
    const std::string folder = path.substr(0, path.find('/', top.size() + 1));
    const std::string name = folder.substr(top.size() + 1);
    const verbsim_interface* interface = interfaces.named(name);
    if (interface == nullptr) {
        return interfaces.hides(name) ? -ENOENT : hosts_own;
    }
    int error = make_folder(folder);
    bool found = path == folder;
    for (const auto& [attribute, text] : attributes_of(*interface)) {
        if (const std::string file = fs::path(folder) / attribute; error == 0 && (path == folder || path == file)) {
            error = write_file(file, S_IRUSR | S_IRGRP | S_IROTH, text + '\n');
            node.mode = path == file ? S_IFREG | 0444 : node.mode;
            found = true;
        }
    }
    return found ? error : -ENOENT;
}

}  // namespace verbsim::uapi::bridge
