// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/module/module.hpp"

#include <algorithm>
#include <optional>

#include "core/base/text.hpp"
#include "sim/module/block_counters.hpp"
#include "sim/module/build.hpp"
#include "sim/module/compile_commands.hpp"
#include "sim/module/core.hpp"
#include "sim/module/exports.hpp"
#include "sim/module/kbuild.hpp"
#include "sim/module/linux_tree.hpp"
#include "sim/module/parameters.hpp"
#include "sim/module/patch.hpp"
#include "sim/support/files.hpp"

namespace verbsim::sim {
namespace {

namespace fs = std::filesystem;

/// Absolute. A file that is a symbolic link keeps its own name, since that names the module.
fs::path located(const fs::path& source, const Roots& roots) {
    std::error_code error;
    const fs::path whole = fs::absolute(source);
    fs::path real = fs::is_directory(whole, error) ? fs::canonical(whole)
                                                   : fs::weakly_canonical(whole.parent_path()) / whole.filename();
    real = real.has_filename() ? real : real.parent_path();
    // A patch may have added it to the tree.
    if (std::ignore = fs::canonical(roots.path_of(roots.name_of(real)), error); error) {
        throw InputError("cannot read {}: {}", source.string(), error.message());
    }
    return real;
}

class Loader {
public:
    explicit Loader(Core& core) : core_(core) {}

    std::vector<Module> load(const std::vector<ModuleSource>& sources, const std::vector<Parameter>& parameters) {
        for (const ModuleSource& typed : sources) {
            const fs::path source = located(typed.path, core_.headers().roots);
            for (BuiltModule& built : build(source, typed.build)) {
                add(std::move(built), source, typed.is_patch);
                if (typed.build.coverage) {
                    count_blocks_of(modules_.back());
                }
            }
        }
        refuse_idle_patches();
        set_parameters(declared_parameters(core_.modules(), modules_), parameters);
        for (Module& loaded : modules_) {
            loaded.image_index = machine().add_image(loaded.image);
        }
        return std::move(modules_);
    }

private:
    struct Resident {
        Mapping mapping;
        std::optional<Patch> patch = {};
    };

    std::vector<BuiltModule> build(const fs::path& source, const BuildOptions& options) {
        Build& build = core_.build();
        const std::string name = build.headers.roots.name_of(source);
        std::vector<Recipe> recipes;
        if (std::error_code error; fs::is_directory(build.headers.roots.path_of(name), error)) {
            recipes = recipes_of_folder(build, name);
            update_compile_commands(source, recipes, build.headers.roots);
        } else if (source.extension() == ".c") {
            recipes = {recipe_of_file(name, build.headers)};
        } else {
            constexpr std::size_t most_bytes = std::size_t{256} << 20U;
            if (!read_file(source, most_bytes).starts_with("\177ELF")) {
                throw InputError(
                    "{} is not a .c file, a folder with a Kbuild or Makefile, or a module that verbsim built",
                    source.string());
            }
            return {open_built_module(source, build)};
        }
        for (Recipe& recipe : recipes) {
            recipe.options = options;
        }
        if (LinuxTree* tree = core_.tree()) {
            tree->prepare_for(recipes);
        }
        std::vector<BuiltModule> modules = build_images(build, recipes);
        sort_by_dependency(modules);
        return modules;
    }

    /// A patch may also just add to the core. One that does neither has a name misspelt.
    void refuse_idle_patches() const {
        for (const auto& resident : residents_) {
            const auto uses_it = [&](const auto& user) {
                return uses(user->mapping.built(), resident->mapping.built());
            };
            if (resident->patch && resident->patch->replaced().empty() &&
                std::none_of(residents_.begin(), residents_.end(), uses_it)) {
                refuse_idle_patch(resident->mapping);
            }
        }
    }

    void refuse_twin(const std::string& name, const fs::path& source) const {
        for (const Module& earlier : modules_) {
            if (earlier.name == name) {
                throw InputError("two modules are named {}: from {} and from {}", name, earlier.source.string(),
                                 source.string());
            }
        }
        if (core_.module_named(name) != nullptr) {
            throw InputError("the module {}, from {}, is loaded already as a part of the core", name, source.string());
        }
    }

    void bind(const Mapping& mapping) {
        const auto unknown = mapping.bind([&](std::string_view name, bool weak) {
            const auto found = exports_.find(name);
            return found != exports_.end() ? found->second : core_.import_for_module(name, weak);
        });
        std::string list;
        for (const auto& [name, use] : unknown) {
            list += fmt::format("\n  {}{}", name, use);
        }
        if (!list.empty()) {
            throw InputError("the module {} uses {} that neither {} nor an earlier module exports:{}",
                             mapping.built().name, counted(unknown.size(), "symbol"),
                             core_.tree() != nullptr ? core_.name() : "verbsim", list);
        }
    }

    void add(BuiltModule built, const fs::path& source, bool is_patch) {
        refuse_twin(built.name, source);
        const auto resident = residents_.emplace_back(new Resident{core_.map(std::move(built), Owner::user)});
        const Mapping& mapping = resident->mapping;
        bind(mapping);
        const std::vector<std::string> replaced =
            is_patch ? resident->patch.emplace(mapping).replaced() : std::vector<std::string>{};
        for (const auto& [name, address] : exports_of(mapping)) {
            if (std::find(replaced.begin(), replaced.end(), name) != replaced.end()) {
                continue;
            }
            if (core_.find_export(name) != nullptr || !exports_.emplace(name, address).second) {
                throw InputError("the module {} exports {}, which {} exports already", mapping.built().name, name,
                                 exports_.contains(name) ? "an earlier module" : "the kernel");
            }
        }
        Module& module = modules_.emplace_back(module_of(mapping));
        module.source = source;
        module.mapping = resident;
        module.replaced = replaced;
    }

    Core& core_;
    std::vector<std::shared_ptr<Resident>> residents_;
    std::vector<Module> modules_;
    Addresses exports_;
};

}  // namespace

std::vector<Module> load_modules(Core& core, const std::vector<ModuleSource>& sources,
                                 const std::vector<Parameter>& parameters) {
    try {
        return Loader(core).load(sources, parameters);
    } catch (const fs::filesystem_error& error) {
        throw InputError("cannot use {}: {}", error.path1().string(), error.code().message());
    }
}

}  // namespace verbsim::sim
