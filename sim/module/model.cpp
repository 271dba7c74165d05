// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/module/model.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>

#include "core/base/text.hpp"
#include "drivers/hardware/runtime.hpp"
#include "sim/module/digest.hpp"
#include "sim/module/mapping.hpp"
#include "sim/support/installation.hpp"
#include "sim/support/strings.hpp"

namespace verbsim::sim {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view model_language_flags =
    "-std=c++20 -fno-exceptions -Wall -Wextra -Wno-missing-field-initializers -Wno-unused-parameter";
constexpr std::string_view model_flags =
    "-fmax-errors=20 "
    // A wrong index is a finding, with a stack that can be walked and named.
    "-O1 -g1 -D_GLIBCXX_ASSERTIONS -fPIC -fno-plt -fno-semantic-interposition -fno-stack-protector "
    "-fno-omit-frame-pointer -fno-optimize-sibling-calls -fstack-clash-protection -U_FORTIFY_SOURCE "
    // Nothing that needs state outside the machine.
    "-fno-threadsafe-statics -fno-use-cxa-atexit -fno-gnu-unique -pipe -c";

std::string digest_of_own_files(const std::vector<Object>& objects) {
    const std::string root = fs::weakly_canonical(data_root()) / "";
    Digest digest;
    for (const Object& object : objects) {
        for (const Input& input : object.inputs) {
            const std::string& path = input.path.native();
            const bool is_source = &input == &object.inputs.front();
            if (is_source || !(path.starts_with("/usr/include/") || path.starts_with("/usr/lib/") ||
                               path.starts_with(root + "core/") || path.starts_with(root + "drivers/hardware/"))) {
                digest.add(input.digest);
            }
        }
    }
    return digest.hex();
}

std::string readable_name(const std::string& symbol) {
    const std::unique_ptr<char, decltype(&std::free)> text(
        symbol.starts_with("_Z") ? abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr) : nullptr, std::free);
    return text != nullptr ? text.get() : symbol;
}

void bind_model(const Mapping& mapping, const fs::path& folder) {
    std::string list;
    for (const auto& [name, use] : mapping.bind_with(drivers::find_model_import)) {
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

std::vector<std::string> model_language_command(const fs::path& folder) {
    std::vector<std::string> command{"g++", "-I" + data_root().string(), "-I" + folder.parent_path().string()};
    const std::vector<std::string_view> flags = split(model_language_flags, ' ');
    command.insert(command.end(), flags.begin(), flags.end());
    return command;
}

std::vector<std::string> model_command(const Recipe& recipe, const Recipe::Unit& unit) {
    std::vector<std::string> command = model_language_command(recipe.folder);
    const std::vector<std::string_view> flags = split(model_flags, ' ');
    command.insert(command.end(), flags.begin(), flags.end());
    command.push_back(unit.source);
    return command;
}

Model load_model(const fs::path& folder) {
    /// Reports read the file long after loading, so a temporary cache must last as long as the mapping.
    struct Resident {
        Cache cache;
        std::optional<Mapping> mapping;
    };
    const auto resident = std::make_shared<Resident>();
    Recipe recipe{.folder = folder, .options = {.hardware_model = true}};
    for (const fs::path& source : model_sources(folder)) {
        recipe.units.push_back({source, {}});
    }
    const std::vector<Object> objects = compile(recipe, resident->cache);
    // Copies of one model must not share a file, since they would share its statics.
    const std::string name = "model_" + digest_of(folder.native()).substr(0, 8);
    const Mapping& mapping = resident->mapping.emplace(link(name, objects, resident->cache));
    bind_model(mapping, folder);

    Model model{digest_of_own_files(objects), {}, nullptr, resident};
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
