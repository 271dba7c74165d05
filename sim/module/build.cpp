// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/module/build.hpp"

#include <algorithm>

#include "core/abi/module.h"
#include "core/base/text.hpp"
#include "sim/module/flags.hpp"
#include "sim/module/records.hpp"

namespace verbsim::sim {
namespace {

/// Its result is the image's entry, a newline, and the warnings.
Memo memo_of(Build& build, const Recipe& recipe) {
    Digest key = Digest().add(recipe.name).add(recipe.folder).add(build.headers.name).add_word(recipe.is_core ? 1 : 0);
    for (const Recipe::Unit& unit : recipe.units) {
        const std::vector<std::string> command = compile_command(recipe, unit, build.headers);
        for (const std::string& word : command) {
            key.add(word);
        }
        key.add(programs_of(command, build.files).front()->name).add_word(static_cast<std::uint64_t>(unit.role));
    }
    for (const auto* words : {&recipe.link_flags, &recipe.link_scripts}) {
        for (const std::string& word : *words) {
            key.add(word);
        }
    }
    return {build.cache, build.files, key};
}

SeenSet files_behind(Build& build, const Recipe& recipe, std::span<const Object> objects) {
    std::unordered_set<const Inclusion*> inclusions;
    SeenSet files;
    for (std::size_t index = 0; index < objects.size(); ++index) {
        inclusions.insert(objects[index].inputs.begin(), objects[index].inputs.end());
        const auto programs = programs_of(compile_command(recipe, recipe.units[index], build.headers), build.files);
        files.insert(programs.begin(), programs.end());
    }
    for (const Inclusion* inclusion : inclusions) {
        files.insert(inclusion->file);
        files.insert(inclusion->tried.begin(), inclusion->tried.end());
    }
    for (const std::string& script : recipe.link_scripts) {
        files.insert(&build.files.at(script));
    }
    return files;
}

std::string link_and_remember(Build& build, const Recipe& recipe, std::span<const Object> objects) {
    std::string warnings;
    for (const Object& object : objects) {
        warnings += object.warnings;
    }
    const std::string entry = link(build, recipe, objects) + "\n";
    if (std::all_of(objects.begin(), objects.end(), [](const Object& object) { return object.is_reusable; })) {
        memo_of(build, recipe).keep(entry + (recipe.is_core ? "" : warnings), files_behind(build, recipe, objects));
    }
    return entry + warnings;
}

}  // namespace

std::vector<BuiltModule> build_images(Build& build, std::span<const Recipe> recipes) {
    std::vector<std::string> results;
    std::vector<const Recipe*> stale;
    for (const Recipe& recipe : recipes) {
        if (recipe.name.size() >= MODULE_NAME_LEN) {
            throw InputError("the module name {} is too long: the kernel takes {} characters", recipe.name,
                             MODULE_NAME_LEN - 1);
        }
        const std::string& result = results.emplace_back(memo_of(build, recipe).recall().value_or(""));
        if (result.empty() || !build.cache.holds(result.substr(0, result.find('\n')))) {
            stale.push_back(&recipe);
        }
    }
    const std::vector<std::vector<Object>> objects = compile(build, stale);
    for (std::size_t index = 0; index < stale.size(); ++index) {
        results[static_cast<std::size_t>(stale[index] - recipes.data())] =
            link_and_remember(build, *stale[index], objects[index]);
    }
    std::vector<BuiltModule> images;
    for (const std::string& result : results) {
        const std::size_t end = result.find('\n');
        fmt::print(stderr, "{}", build.headers.roots.shown(result.substr(end + 1)));
        images.push_back(read_built_module(build.cache.path_of(result.substr(0, end))));
    }
    return images;
}

}  // namespace verbsim::sim
