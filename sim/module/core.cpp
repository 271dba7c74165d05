// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/module/core.hpp"

#include <algorithm>
#include <optional>
#include <set>
#include <unordered_map>

#include "core/base/text.hpp"
#include "core/check/memory/patched_code.hpp"
#include "core/check/stubs.hpp"
#include "sim/module/block_counters.hpp"
#include "sim/module/build.hpp"
#include "sim/module/debug_info.hpp"
#include "sim/module/digest.hpp"
#include "sim/module/exports.hpp"
#include "sim/module/linux_tree.hpp"
#include "sim/module/loaded_objects.hpp"

namespace verbsim::sim {
namespace {

/// Under this, glue reaches an export of the simulated kernel whose plain name it defines itself.
constexpr std::string_view kernel_prefix = "__verbsim_kernel_";

/// What the compiler calls by itself.
bool is_hook(std::string_view name) {
    return name.starts_with("__tsan_") || name.starts_with("__ubsan_") || name.starts_with("__sanitizer_") ||
           name.starts_with("__verbsim_");
}

void note_patched_code(const Image& image, const std::vector<std::string>& patched) {
    if (patched.empty()) {
        return;
    }
    const auto object = loaded_object_at(reinterpret_cast<std::uintptr_t>(image.mapping.data()));
    const auto is_patched = [&](std::string_view source) {
        return std::any_of(patched.begin(), patched.end(),
                           [&](const std::string& file) { return source.ends_with(file); });
    };
    for (const auto& [start, end] : DebugInfo(object->file).code_of(is_patched)) {
        arena::part<check::PatchedCode>().ranges.emplace_back(object->bias + start, object->bias + end);
    }
}

}  // namespace

struct Core::State {
    bool has_builtin_core = false;
    std::vector<std::string> patched_files;
    std::shared_ptr<const Headers> headers;
    /// These three are made at first need, since a run with nothing to build need not write anywhere.
    std::shared_ptr<const Cache> cache;
    std::unique_ptr<LinuxTree> tree;
    std::optional<Build> build;

    std::vector<Module> modules;
    std::unordered_map<std::string_view, void*> globals;
    /// Those of the globals that a user's module may import.
    std::unordered_map<std::string_view, void*> exports;
    Addresses stubs;
};

Core::Core(const CoreChoice& choice) : state_(std::make_unique<State>()) {
    if (choice.tree.empty()) {
        state_->has_builtin_core = choice.rdma;
        state_->headers = std::make_shared<Headers>(own_headers(choice.rdma));
        return;
    }
    try {
        load_tree(choice);
    } catch (const std::filesystem::filesystem_error& error) {
        throw InputError("cannot use {}: {}", error.path1().string(), error.code().message());
    }
}

Core::~Core() = default;

void Core::load_tree(const CoreChoice& choice) {
    state_->cache = std::make_shared<Cache>();
    state_->tree = std::make_unique<LinuxTree>(choice.tree, choice.diffs, *state_->cache);
    state_->headers = std::make_shared<Headers>(tree()->headers());
    state_->patched_files = choice.changed_files;
    for (const auto& [name, text] : tree()->patched_files()) {
        state_->patched_files.push_back(name);
    }
    std::vector<Recipe> recipes = tree()->recipes(build(), choice.devices);
    for (auto recipe = recipes.begin() + 1; recipe != recipes.end(); ++recipe) {
        recipe->options.coverage = choice.coverage;
    }
    tree()->prepare_for(recipes);
    std::vector<BuiltModule> images = build_images(build(), recipes);
    add(std::move(images.front()), false);
    images.erase(images.begin());
    sort_by_dependency(images);
    for (BuiltModule& image : images) {
        add(std::move(image), choice.coverage);
    }
}

void Core::add(BuiltModule built, bool coverage) {
    const auto mapping = std::make_shared<Mapping>(map(std::move(built), Owner::core));
    std::set<std::size_t> needs;
    std::ignore = mapping->bind([&](std::string_view name, bool weak) {
        void* found = symbol(name);
        if (const int image = machine().image_of(reinterpret_cast<std::uintptr_t>(found)); image >= 0) {
            needs.insert(static_cast<std::size_t>(image - modules().front().image_index));
        }
        found = found != nullptr ? found : from_executable(name);
        return found != nullptr || weak ? found : stub_for(name);
    });
    Module& module = state_->modules.emplace_back(module_of(*mapping));
    module.mapping = mapping;
    module.needs.assign(needs.begin(), needs.end());
    module.image_index = machine().add_image(module.image);
    note_patched_code(module.image, state_->patched_files);
    if (coverage) {
        count_blocks_of(module);
    }
    const Addresses exported = exports_of(*mapping);
    for (const auto& [name, address] : mapping->globals()) {
        state_->globals.emplace(name, address);
        // The overlay's inline functions call the glue, and use its variables.
        const bool is_glue = name.starts_with("verbsim_") || is_hook(name) ||
                             machine().owner_of(reinterpret_cast<std::uintptr_t>(address)) == Owner::verbsim;
        if (exported.contains(name) || (is_glue && state_->modules.size() == 1)) {
            state_->exports.emplace(name, address);
        }
    }
}

void* Core::from_executable(std::string_view name) const {
    const bool is_for_glue = tree() != nullptr && name.starts_with(kernel_prefix);
    const Export* found = find_kernel_export(name.substr(is_for_glue ? kernel_prefix.size() : 0));
    if (found == nullptr) {
        return nullptr;
    }
    const bool is_visible = state_->has_builtin_core || is_hook(found->name) ||
                            (found->exporter == Exporter::kernel && (tree() == nullptr || is_for_glue)) ||
                            (tree() != nullptr && tree()->may_import(*found));
    return is_visible ? address_of(*found) : nullptr;
}

void* Core::stub_for(std::string_view name) {
    const auto [stub, is_new] = state_->stubs.try_emplace(std::string(name));
    if (is_new) {
        stub->second = check::add_stub(stub->first.c_str());
    }
    return stub->second;
}

void* Core::symbol(std::string_view name) const {
    const auto found = state_->globals.find(name);
    return found != state_->globals.end() ? found->second : nullptr;
}

void* Core::find_export(std::string_view name) const {
    const auto found = state_->exports.find(name);
    return found != state_->exports.end() ? found->second : from_executable(name);
}

void* Core::import_for_module(std::string_view name, bool weak) {
    // A tree's glue may stand before an export, in the manner of ld's --wrap.
    if (void* wrapper = symbol(fmt::format("__wrap_{}", name))) {
        *static_cast<void**>(symbol(fmt::format("__real_{}", name))) = find_export(name);
        return wrapper;
    }
    if (void* found = find_export(name); found != nullptr || tree() == nullptr) {
        return found;
    }
    // A name that the core lacks too is no slip of the pen, and needs no search.
    if (weak || !(state_->stubs.contains(name) || tree()->exports(std::string(name)))) {
        return nullptr;
    }
    void* defined = symbol(name);
    return defined != nullptr ? defined : stub_for(name);
}

const std::string& Core::name() const {
    return state_->headers->name;
}

const Headers& Core::headers() const {
    return *state_->headers;
}

LinuxTree* Core::tree() const {
    return state_->tree.get();
}

const std::vector<Module>& Core::modules() const {
    return state_->modules;
}

const Module* Core::module_named(std::string_view name) const {
    const auto found =
        std::find_if(modules().begin(), modules().end(), [&](const Module& module) { return module.name == name; });
    return found != modules().end() ? &*found : nullptr;
}

std::string Core::digest() const {
    Digest digest;
    for (const Module& module : modules()) {
        digest.add(module.name).add(module.source_digest);
    }
    return digest.hex();
}

Build& Core::build() {
    if (!state_->build) {
        state_->cache = state_->cache != nullptr ? state_->cache : std::make_shared<Cache>();
        state_->build.emplace(*state_->cache, *state_->headers);
    }
    return *state_->build;
}

Mapping Core::map(BuiltModule built, Owner owner) {
    return {std::move(built), owner, state_->headers, state_->cache};
}

}  // namespace verbsim::sim
