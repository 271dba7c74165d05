// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <filesystem>
#include <set>
#include <span>
#include <string>

#include "sim/module/cache.hpp"
#include "sim/module/diff.hpp"
#include "sim/module/recipe.hpp"

namespace verbsim::sim {

/// A folder in the cache that looks like a Linux tree that was never built, with the patches applied. It is made of
/// symbolic links to the tree, and has real folders only on the way to what differs.
class TreeView {
public:
    TreeView(std::filesystem::path tree, PatchedFiles patched, const Cache& cache);

    [[nodiscard]] const std::filesystem::path& path() const { return path_; }
    [[nodiscard]] const std::filesystem::path& tree() const { return tree_; }
    [[nodiscard]] const PatchedFiles& patched() const { return patched_; }

    /// Call it before compiling. From a linked folder, an #include with ".." would lead into the tree itself, past the
    /// patched files.
    void prepare_for(std::span<const Recipe> recipes);

private:
    /// Makes it a real folder, with a link for each of the tree's entries.
    void mirror(const std::filesystem::path& folder);
    void add_links(const std::filesystem::path& folder, const std::filesystem::path& into) const;

    std::filesystem::path tree_;
    PatchedFiles patched_;
    const Cache& cache_;
    std::string entry_;
    std::filesystem::path path_;
    std::set<std::filesystem::path> mirrored_;
};

}  // namespace verbsim::sim
