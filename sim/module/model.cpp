// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/module/model.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>

#include "core/base/machine.hpp"
#include "core/base/text.hpp"
#include "drivers/hardware/runtime.hpp"
#include "sim/module/build.hpp"
#include "sim/module/digest.hpp"
#include "sim/module/mapping.hpp"

namespace verbsim::sim {
namespace {

namespace fs = std::filesystem;

std::string readable_name(const std::string& symbol) {
    const std::unique_ptr<char, decltype(&std::free)> text(
        symbol.starts_with("_Z") ? abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr) : nullptr, std::free);
    return text != nullptr ? text.get() : symbol;
}

void bind_model(const Mapping& mapping, const fs::path& folder) {
    std::string list;
    for (const auto& [name, use] :
         mapping.bind([](std::string_view name, bool /*weak*/) { return drivers::find_model_import(name); })) {
        list += fmt::format("\n  {}{}", readable_name(name), use);
    }
    if (!list.empty()) {
        throw InputError(
            "the model in {} uses what it does not define. Of the C and C++ libraries it may use only what keeps no "
            "state outside the machine, such as new, containers and strings:{}",
            folder.string(), list);
    }
}

}  // namespace

std::vector<fs::path> model_sources(const fs::path& folder) {
    std::vector<fs::path> sources;
    std::error_code error;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
        // An editor's lock files start with a dot.
        if (entry.path().extension() == ".cpp" && !entry.path().filename().native().starts_with('.')) {
            sources.push_back(entry.path());
        }
    }
    std::sort(sources.begin(), sources.end());
    return sources;
}

Recipe recipe_of_model(const fs::path& folder) {
    const Roots roots;
    const std::string home = roots.name_of(folder);
    // Copies of one model must not share a file, since they would share its statics.
    Recipe recipe{.name = "model_" + digest_of(home).substr(0, 8), .folder = home, .home = home};
    recipe.options.hardware_model = true;
    for (const fs::path& source : model_sources(folder)) {
        recipe.units.push_back({roots.name_of(source),
                                {"-I" + std::string(Roots::verbsim_name), "-I" + roots.name_of(folder.parent_path())}});
    }
    return recipe;
}

Model load_model(const fs::path& folder) {
    const std::string ours(Roots::verbsim_name);
    const auto headers = std::make_shared<Headers>(Headers{
        .name = "a model", .folders = {"/usr/include", "/usr/lib", ours + "/core", ours + "/drivers/hardware"}});
    const auto cache = std::make_shared<Cache>();
    Build build(*cache, *headers);
    const Recipe recipe = recipe_of_model(folder);
    const auto resident =
        std::make_shared<Mapping>(build_images(build, {&recipe, 1}).front(), Owner::user, headers, cache);
    const Mapping& mapping = *resident;
    bind_model(mapping, folder);

    Model model{mapping.built().source_digest, {}, nullptr, resident};
    model.make = reinterpret_cast<decltype(model.make)>(mapping.definitions("verbsim_make_model")[""]);
    if (model.make == nullptr) {
        throw InputError("no file in {} names the model's class with VERBSIM_MODEL(Class)", folder.string());
    }
    for (const auto& [file, constructor] : mapping.definitions("_GLOBAL__sub_I_")) {
        model.constructors.push_back(reinterpret_cast<void (*)()>(constructor));
    }
    machine().add_image(mapping.image());
    return model;
}

}  // namespace verbsim::sim
