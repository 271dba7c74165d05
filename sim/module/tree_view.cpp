// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/module/tree_view.hpp"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <cstdio>

#include "core/base/text.hpp"
#include "sim/module/digest.hpp"
#include "sim/support/files.hpp"

namespace verbsim::sim {
namespace {

namespace fs = std::filesystem;

/// kbuild refuses to build elsewhere from a tree that has these, and the compiler would read them.
constexpr std::array<std::string_view, 4> build_products{".config", "include/config", "include/generated",
                                                         "arch/x86/include/generated"};
/// Where headers include those of other folders by way of "..".
constexpr std::array<std::string_view, 1> climbing_headers{"include/trace/events"};

bool has_contents(const fs::path& file, const std::string& contents) {
    std::error_code error;
    return !fs::is_symlink(file, error) && fs::file_size(file, error) == contents.size() &&
           read_file(file, contents.size()) == contents;
}

}  // namespace

TreeView::TreeView(fs::path tree, PatchedFiles patched, const Cache& cache)
    : tree_(std::move(tree)), patched_(std::move(patched)), cache_(cache) {
    Digest key = Digest().add(tree_.native());
    for (const auto& [name, contents] : patched_) {
        key.add(name).add_word(contents ? 1 : 0).add(contents.value_or(""));
    }
    entry_ = "views/" + key.hex();
    const Descriptor lock = cache_.lock(entry_);
    path_ = cache_.use(entry_) / "linux";
    for (const std::string_view product : build_products) {
        mirror(fs::path(product).parent_path());
    }
    for (const auto& [name, contents] : patched_) {
        mirror(fs::path(name).parent_path());
        if (contents && !has_contents(path_ / name, *contents)) {
            write_file_atomically(path_ / name, *contents);
            fs::permissions(path_ / name, contents->starts_with("#!") ? fs::perms::owner_exec : fs::perms::none,
                            fs::perm_options::add);
            cache_.note_growth(contents->size());
        }
    }
}

void TreeView::prepare_for(std::span<const Recipe> recipes) {
    if (patched_.empty()) {
        return;
    }
    const Descriptor lock = cache_.lock(entry_);
    for (const std::string_view folder : climbing_headers) {
        mirror(folder);
    }
    for (const Recipe& recipe : recipes) {
        for (const Recipe::Unit& unit : recipe.units) {
            if (is_within(unit.source, Roots::tree_name)) {
                mirror(fs::path(unit.source.substr(Roots::tree_name.size() + 1)).parent_path());
            }
        }
    }
}

void TreeView::mirror(const fs::path& folder) {
    if (!mirrored_.insert(folder).second) {
        return;
    }
    if (!folder.empty()) {
        mirror(folder.parent_path());
    }
    const fs::path place = folder.empty() ? path_ : path_ / folder;
    if (!fs::is_symlink(place)) {
        fs::create_directories(place);
        add_links(folder, place);
        return;
    }
    // Another run may be compiling from it, so it is exchanged in one step where the file system can do that.
    const ScratchFolder scratch = cache_.scratch();
    const fs::path draft = scratch.path() / "folder";
    fs::create_directory(draft);
    add_links(folder, draft);
    if (renameat2(AT_FDCWD, draft.c_str(), AT_FDCWD, place.c_str(), RENAME_EXCHANGE) != 0) {
        fs::remove(place);
        fs::rename(draft, place);
    }
}

void TreeView::add_links(const fs::path& folder, const fs::path& into) const {
    std::set<std::string> present;
    for (const fs::directory_entry& each : fs::directory_iterator(into)) {
        present.insert(each.path().filename());
    }
    std::error_code error;
    for (const fs::directory_entry& each : fs::directory_iterator(tree_ / folder, error)) {
        const fs::path leaf = each.path().filename();
        const std::string name = folder / leaf;
        if (!present.contains(leaf) && !patched_.contains(name) &&
            std::find(build_products.begin(), build_products.end(), name) == build_products.end()) {
            fs::create_symlink(each.path(), into / leaf);
        }
    }
}

}  // namespace verbsim::sim
