// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/module/recipe.hpp"

#include <algorithm>
#include <cctype>

#include "core/base/text.hpp"
#include "sim/support/files.hpp"

namespace verbsim::sim {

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

Recipe recipe_of_file(const std::filesystem::path& source) {
    return {module_name_from(source.stem().string()), source.parent_path(), {{source, {}}}};
}

}  // namespace verbsim::sim
