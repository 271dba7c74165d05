// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/base/export.hpp"
#include "sim/module/compile.hpp"
#include "sim/module/tree_view.hpp"

namespace verbsim::sim {

/// Throws InputError if `path` is not the top of a Linux source tree, or a diff does not apply.
TreeView view_of(const std::filesystem::path& path, std::span<const Diff> diffs, const Cache& cache);

/// A user's Linux tree, patched and configured in the cache, and what core/linux/Kbuild.mk says to make of it.
class LinuxTree {
public:
    /// Throws InputError if it is no such tree, is too old, too new or incomplete, or a patch does not apply.
    LinuxTree(const std::filesystem::path& path, std::span<const Diff> diffs, const Cache& cache);

    [[nodiscard]] const Headers& headers() const { return headers_; }
    /// Such as "6.12.122" or "7.0.0-rc2".
    [[nodiscard]] std::string release() const { return std::string(headers_.variable("KERNELRELEASE")); }
    [[nodiscard]] const PatchedFiles& patched_files() const { return view_.patched(); }

    /// vmlinux, the core's modules, and those of the kinds of device. Throws InputError.
    [[nodiscard]] std::vector<Recipe> recipes(Build& build, std::span<const std::string> devices) const;
    /// Call it before compiling any.
    void prepare_for(std::span<const Recipe> recipes) { view_.prepare_for(recipes); }

    /// Whether the tree's code may use this export of the executable's.
    [[nodiscard]] bool may_import(const Export& symbol) const;
    /// Whether some file of the tree exports it, compiled or not.
    bool exports(const std::string& name);

private:
    void read_plan();
    void check_version() const;
    [[nodiscard]] const std::vector<std::string>& list(const std::string& variable) const;
    [[nodiscard]] std::string device_names() const;
    [[nodiscard]] Recipe vmlinux(Build& build) const;

    const Cache& cache_;
    TreeView view_;
    Headers headers_;
    /// The words of Kbuild.mk's variables.
    std::map<std::string, std::vector<std::string>> plan_;
    /// Each between newlines; from the cache at first.
    std::optional<std::string> exported_names_;
    bool has_searched_exports_ = false;
};

}  // namespace verbsim::sim
