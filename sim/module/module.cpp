// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/module/module.hpp"

#include <algorithm>
#include <optional>
#include <set>

#include "core/base/text.hpp"
#include "sim/module/compile_commands.hpp"
#include "sim/module/coverage.hpp"
#include "sim/module/digest.hpp"
#include "sim/module/mapping.hpp"
#include "sim/module/parameters.hpp"
#include "sim/module/patch.hpp"
#include "sim/support/files.hpp"

namespace verbsim::sim {
namespace {

namespace fs = std::filesystem;

/// What EXPORT_SYMBOL and module_param call their records.
constexpr std::string_view export_prefix = "__verbsim_export_";
constexpr std::string_view parameter_prefix = "__verbsim_parameter_";

bool uses(const BuiltModule& user, const BuiltModule& provider) {
    std::set<std::string_view> offered;
    for (const ElfFile::Symbol& symbol : provider.file.symbols()) {
        if (symbol.name.starts_with(export_prefix)) {
            offered.insert(symbol.name.substr(export_prefix.size()));
        }
    }
    const std::vector<ElfFile::Symbol> symbols = user.file.symbols();
    return std::any_of(symbols.begin(), symbols.end(), [&](const ElfFile::Symbol& symbol) {
        return symbol.name.starts_with(required_import_prefix) &&
               offered.contains(symbol.name.substr(required_import_prefix.size()));
    });
}

/// A Kbuild file lists its modules in any order; as modprobe does, put each after those that it uses.
void sort_by_dependency(std::vector<BuiltModule>& modules) {
    for (auto next = modules.begin(); next != modules.end(); ++next) {
        const auto ready = std::find_if(next, modules.end(), [&](const BuiltModule& user) {
            return std::none_of(next, modules.end(),
                                [&](const BuiltModule& other) { return &other != &user && uses(user, other); });
        });
        if (ready != modules.end()) {
            std::rotate(next, ready, ready + 1);
        }
    }
}

BuiltModule build(Recipe recipe, const BuildOptions& options, const Cache& cache) {
    recipe.options = options;
    if (recipe.name.size() >= MODULE_NAME_LEN) {
        throw InputError("the module name {} is too long: the kernel takes {} characters", recipe.name,
                         MODULE_NAME_LEN - 1);
    }
    return link(recipe.name, compile(recipe, cache), cache);
}

std::vector<BuiltModule> build(const fs::path& source, const BuildOptions& options, const Cache& cache) {
    std::vector<BuiltModule> modules;
    if (std::error_code error; fs::is_directory(source, error)) {
        const std::vector<Recipe> recipes = recipes_of_folder(source, cache);
        update_compile_commands(source, recipes);
        for (const Recipe& recipe : recipes) {
            modules.push_back(build(recipe, options, cache));
        }
        sort_by_dependency(modules);
    } else if (source.extension() == ".c") {
        modules.push_back(build(recipe_of_file(source), options, cache));
    } else {
        constexpr std::size_t most_bytes = std::size_t{256} << 20U;
        if (!read_file(source, most_bytes).starts_with("\177ELF")) {
            throw InputError("{} is not a .c file, a folder with a Kbuild or Makefile, or a module that verbsim built",
                             source.string());
        }
        modules.push_back(open_built_module(source));
    }
    return modules;
}

/// Absolute. A file that is a symbolic link keeps its own name, since that names the module.
fs::path located(const fs::path& source) {
    std::error_code error;
    const fs::path real = fs::canonical(source, error);
    if (error) {
        throw InputError("cannot read {}: {}", source.string(), error.message());
    }
    return fs::is_directory(real) ? real : fs::canonical(fs::absolute(source).parent_path()) / source.filename();
}

class Loader {
public:
    std::vector<Module> load(const std::vector<ModuleSource>& sources, const std::vector<Parameter>& parameters) {
        // A run with nothing to build has no need to write anywhere.
        cache_ = sources.empty() ? nullptr : std::make_shared<Cache>();
        for (const ModuleSource& typed : sources) {
            const fs::path source = located(typed.path);
            for (BuiltModule& built : build(source, typed.build, *cache_)) {
                add(std::move(built), source, typed.is_patch);
                if (typed.build.coverage) {
                    count_blocks_of(modules_.back());
                }
            }
        }
        refuse_idle_patches();
        set_parameters(declared_, parameters);
        for (const Module& loaded : modules_) {
            machine().add_image(loaded.image);
        }
        return std::move(modules_);
    }

private:
    /// Reports read a module's file long after loading, so a temporary cache must last as long as the mapping.
    struct Resident {
        std::shared_ptr<const Cache> cache;
        Mapping mapping;
        std::optional<Patch> patch = {};
    };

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

    void add(BuiltModule built, const fs::path& source, bool is_patch) {
        for (const Module& earlier : modules_) {
            if (earlier.name == built.name) {
                throw InputError("two modules are named {}: from {} and from {}", built.name, earlier.source.string(),
                                 source.string());
            }
        }
        const auto resident = residents_.emplace_back(new Resident{cache_, Mapping(std::move(built))});
        const Mapping& mapping = resident->mapping;
        const BuiltModule& file = mapping.built();
        mapping.bind(exports_);
        const std::vector<std::string> replaced =
            is_patch ? resident->patch.emplace(mapping).replaced() : std::vector<std::string>{};
        for (const auto& [name, record] : mapping.definitions(export_prefix)) {
            if (std::find(replaced.begin(), replaced.end(), name) != replaced.end()) {
                continue;
            }
            if (find_kernel_export(name) != nullptr || !exports_.emplace(name, *static_cast<void**>(record)).second) {
                throw InputError("the module {} exports {}, which {} exports already", file.name, name,
                                 exports_.contains(name) ? "an earlier module" : "the kernel");
            }
        }
        std::vector<const verbsim_parameter*> parameters;
        for (const auto& [name, record] : mapping.definitions(parameter_prefix)) {
            parameters.push_back(static_cast<const verbsim_parameter*>(record));
            declared_.push_back({file.name, parameters.back()});
        }
        modules_.push_back({
            .name = file.name,
            .source = source,
            .binary = file.path,
            .source_digest = file.source_digest,
            .code_digest = digest_of(file.file.section(".text")),
            .image = mapping.image(),
            .init = reinterpret_cast<int (*)()>(mapping.definitions("init_module")[""]),
            .exit = reinterpret_cast<void (*)()>(mapping.definitions("cleanup_module")[""]),
            .parameters = parameters,
            .mapping = resident,
            .replaced = replaced,
        });
    }

    std::shared_ptr<const Cache> cache_;
    std::vector<std::shared_ptr<Resident>> residents_;
    std::vector<Module> modules_;
    Addresses exports_;
    std::vector<DeclaredParameter> declared_;
};

}  // namespace

std::vector<Module> load_modules(const std::vector<ModuleSource>& sources, const std::vector<Parameter>& parameters) {
    try {
        return Loader().load(sources, parameters);
    } catch (const fs::filesystem_error& error) {
        throw InputError("cannot use {}: {}", error.path1().string(), error.code().message());
    }
}

}  // namespace verbsim::sim
