// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <array>
#include <filesystem>
#include <string>
#include <string_view>

namespace verbsim::sim {

/// The folders that a build reads, under names that are the same on every machine. A tool inherits each as an open
/// descriptor, so commands, dependency lists and objects never depend on where one lies, and make meets no space.
struct Roots {
    /// verbsim's data, the Linux tree's view, and the headers that configuring it made. A file's *name* starts with one
    /// of these if it can, and is otherwise its absolute path.
    static constexpr std::string_view verbsim_name = "/proc/self/fd/100";
    static constexpr std::string_view tree_name = "/proc/self/fd/101";
    static constexpr std::string_view generated_name = "/proc/self/fd/102";
    static constexpr int first_descriptor = 100;

    /// All three are empty for the built-in core.
    std::filesystem::path tree = {};
    std::filesystem::path view = {};
    std::filesystem::path generated = {};

    /// What the descriptors are open on, in order.
    [[nodiscard]] std::array<std::string, 3> folders() const;

    /// `path` is canonical, but for its last part.
    [[nodiscard]] std::string name_of(const std::filesystem::path& path) const;
    /// Where this process finds it.
    [[nodiscard]] std::string path_of(std::string_view name) const;
    /// `text` with each root's name replaced by the folder that the user knows.
    [[nodiscard]] std::string shown(std::string text) const;
};

/// Whether `name` is `folder` or lies below it.
bool is_within(std::string_view name, std::string_view folder);

/// `name` from the point of view of a tool that runs in `folder`, with no leading "./".
std::string name_from(std::string_view folder, std::string_view name);

}  // namespace verbsim::sim
