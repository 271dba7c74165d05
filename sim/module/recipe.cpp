// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/module/recipe.hpp"

#include <algorithm>
#include <cctype>

#include "core/base/text.hpp"
#include "sim/support/files.hpp"

namespace verbsim::sim {
namespace {

std::vector<std::string> usual_flags(const Headers& headers) {
    std::string line;
    for (const char* name :
         {"NOSTDINC_FLAGS", "LINUXINCLUDE", "KBUILD_CPPFLAGS", "KBUILD_CFLAGS", "KBUILD_CFLAGS_MODULE"}) {
        line.append(headers.variable(name)).append(" ");
    }
    return shell_words(line);
}

}  // namespace

std::string module_name_from(std::string_view stem) {
    std::string name(stem);
    const auto is_foreign = [](unsigned char letter) { return std::isalnum(letter) == 0; };
    std::replace_if(name.begin(), name.end(), is_foreign, '_');
    return name;
}

std::string read_source(const std::filesystem::path& path) {
    constexpr std::size_t most_bytes = std::size_t{16} << 20U;
    std::string text = read_file(path, most_bytes);
    if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
        throw InputError("{} is in UTF-16; save it as UTF-8", path.string());
    }
    if (text.find('\0') != std::string::npos) {
        throw InputError("{} is a binary file, not source text", path.string());
    }
    if (with_plain_line_ends(text).find_first_not_of(" \t\n") == std::string::npos) {
        throw InputError("{} is empty", path.string());
    }
    return text;
}

std::vector<std::string> shell_words(std::string_view line) {
    std::vector<std::string> words(1);
    char quote = '\0';
    for (std::size_t at = 0; at < line.size(); ++at) {
        const char letter = line[at];
        const char next = at + 1 < line.size() ? line[at + 1] : '\0';
        if (letter == '\\' && next != '\0' && (quote == '\0' || (quote == '"' && (next == '"' || next == '\\')))) {
            words.back() += line[++at];
        } else if (quote == '\0' && (letter == '"' || letter == '\'')) {
            quote = letter;
        } else if (quote != '\0' && letter == quote) {
            quote = '\0';
        } else if (quote == '\0' && (letter == ' ' || letter == '\t')) {
            words.emplace_back();
        } else {
            words.back() += letter;
        }
    }
    std::erase(words, "");
    return words;
}

Recipe empty_module(std::string name, const std::string& home, const Headers& headers) {
    // As in a kernel build, a tree's own files are compiled from its top.
    const std::string folder = is_within(home, Roots::tree_name) ? std::string(Roots::tree_name) : home;
    Recipe recipe{.name = std::move(name), .folder = folder, .home = folder, .link_scripts = headers.module_scripts};
    for (const std::string& source : headers.module_glue) {
        recipe.units.push_back(
            {source, usual_flags(headers), shell_words(headers.variable("GLUE_CFLAGS")), Recipe::Unit::Role::glue});
    }
    return recipe;
}

Recipe recipe_of_file(const std::string& source, const Headers& headers) {
    const std::filesystem::path path = source;
    Recipe recipe = empty_module(module_name_from(path.stem().string()), path.parent_path(), headers);
    std::vector<std::string> flags = usual_flags(headers);
    if (const auto known = headers.needs.find(source); known != headers.needs.end()) {
        flags.insert(flags.end(), known->second.flags.begin(), known->second.flags.end());
        for (const std::string& other : known->second.sources) {
            recipe.units.insert(recipe.units.begin(), {other, flags});
        }
    }
    recipe.units.insert(recipe.units.begin(), {source, flags});
    return recipe;
}

}  // namespace verbsim::sim
