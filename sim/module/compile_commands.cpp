// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/module/compile_commands.hpp"

#include "core/base/text.hpp"
#include "sim/module/flags.hpp"
#include "sim/module/model.hpp"
#include "sim/support/escape.hpp"
#include "sim/support/files.hpp"
#include "sim/support/installation.hpp"
#include "sim/support/strings.hpp"

namespace verbsim::sim {
namespace {

namespace fs = std::filesystem;

/// In every entry, and what tells our file from another tool's.
constexpr std::string_view signature = R"("output": "verbsim")";

bool belongs_to_others(const fs::path& folder) {
    for (const char* own : {"sim/", "drivers/", "tests/", "bench/"}) {
        if (folder.native().starts_with((data_root() / own).native())) {
            return true;
        }
    }
    for (fs::path above = folder; above.has_relative_path(); above = above.parent_path()) {
        if (std::error_code error; fs::exists(above / "include/linux/kconfig.h", error)) {
            return true;
        }
    }
    return false;
}

std::string entry_for(const Recipe& recipe, const Recipe::Unit& unit, const Roots& roots) {
    std::vector<std::string> command = language_command(recipe, unit);
    // Editors parse with Clang, which refuses these and does not know all of gcc's warnings.
    std::erase_if(command, [](const std::string& flag) {
        return flag.starts_with("-ftrivial-auto-var-init") || flag == "-fconserve-stack";
    });
    command.insert(command.end(), {"-Wno-unknown-warning-option", "-Wno-gnu", "-c", unit.source});
    for (std::string& word : command) {
        word = json_string(roots.shown(word));
    }
    return fmt::format("  {{\"directory\": {}, \"file\": {}, {},\n   \"arguments\": [{}]}}",
                       json_string(roots.shown(recipe.folder)), json_string(roots.shown(unit.source)), signature,
                       join(command, ", "));
}

}  // namespace

void update_compile_commands(const fs::path& folder, std::span<const Recipe> recipes, const Roots& roots) {
    if (belongs_to_others(folder)) {
        return;
    }
    std::vector<std::string> entries;
    std::vector<Recipe> all(recipes.begin(), recipes.end());
    all.push_back(recipe_of_model(folder / "model"));
    for (const Recipe& recipe : all) {
        for (const Recipe::Unit& unit : recipe.units) {
            if (unit.role == Recipe::Unit::Role::plain) {
                entries.push_back(entry_for(recipe, unit, roots));
            }
        }
    }
    const std::string text = "[\n" + join(entries, ",\n") + "\n]\n";
    const fs::path file = folder / "compile_commands.json";
    try {
        constexpr std::size_t most_bytes = std::size_t{16} << 20U;
        std::error_code error;
        const std::string old = fs::exists(file, error) ? read_file(file, most_bytes) : std::string(signature);
        if (old != text && old.find(signature) != std::string::npos) {
            write_file_atomically(file, text);
        }
    } catch (const InputError&) {
        // The build does not need it.
    }
}

}  // namespace verbsim::sim
