// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/module/roots.hpp"

#include "sim/support/installation.hpp"

namespace verbsim::sim {
namespace {

const std::string& real_data_root() {
    static const std::string root = std::filesystem::weakly_canonical(data_root());
    return root;
}

void replace_root(std::string& text, std::string_view name, const std::string& folder) {
    for (std::size_t at = text.find(name); at != std::string::npos; at = text.find(name, at + folder.size())) {
        text.replace(at, name.size(), folder);
    }
}

}  // namespace

std::array<std::string, 3> Roots::folders() const {
    return {real_data_root(), view, generated};
}

std::string Roots::name_of(const std::filesystem::path& path) const {
    const std::string& text = path.native();
    const std::string& ours = real_data_root();
    const bool is_ours = is_within(text, ours);
    // One may lie inside the other.
    if (!tree.empty() && is_within(text, tree.native()) && (!is_ours || tree.native().size() > ours.size())) {
        return std::string(tree_name) + text.substr(tree.native().size());
    }
    return is_ours ? std::string(verbsim_name) + text.substr(ours.size()) : text;
}

std::string Roots::path_of(std::string_view name) const {
    const auto below = [&](const std::string& folder) { return folder + std::string(name.substr(tree_name.size())); };
    if (is_within(name, verbsim_name)) {
        return below(real_data_root());
    }
    if (!view.empty() && is_within(name, tree_name)) {
        return below(view.native());
    }
    return !generated.empty() && is_within(name, generated_name) ? below(generated.native()) : std::string(name);
}

std::string Roots::shown(std::string text) const {
    replace_root(text, verbsim_name, real_data_root());
    if (!tree.empty()) {
        replace_root(text, tree_name, tree);
        replace_root(text, generated_name, generated);
    }
    return text;
}

bool is_within(std::string_view name, std::string_view folder) {
    return name.starts_with(folder) && (name.size() == folder.size() || name[folder.size()] == '/');
}

std::string name_from(std::string_view folder, std::string_view name) {
    while (name.starts_with("./")) {
        name.remove_prefix(std::min(name.find_first_not_of('/', 1), name.size()));
    }
    while (name.size() > 1 && name.ends_with('/')) {
        name.remove_suffix(1);
    }
    if (name.empty() || name == ".") {
        return std::string(folder);
    }
    return name.starts_with('/') ? std::string(name) : std::string(folder).append("/").append(name);
}

}  // namespace verbsim::sim
