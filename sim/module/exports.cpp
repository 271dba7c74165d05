// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/module/exports.hpp"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "sim/module/digest.hpp"

namespace verbsim::sim {
namespace {

/// What EXPORT_SYMBOL and module_param call their records.
constexpr std::string_view export_prefix = "__verbsim_export_";
constexpr std::string_view parameter_prefix = "__verbsim_parameter_";

struct Linkage {
    explicit Linkage(const BuiltModule& module) {
        for (const ElfFile::Symbol& symbol : module.file.dynamic_symbols()) {
            if (symbol.defined) {
                defined.insert(symbol.name);
            } else if (!symbol.weak) {
                imported.push_back(symbol.name);
            }
        }
    }

    [[nodiscard]] bool uses(const Linkage& provider) const {
        return std::any_of(imported.begin(), imported.end(),
                           [&](auto name) { return provider.defined.contains(name); });
    }

    std::unordered_set<std::string_view> defined;
    std::vector<std::string_view> imported;
};

}  // namespace

const Export* find_kernel_export(std::string_view name) {
    static const auto by_name = [] {
        std::unordered_map<std::string_view, const Export*> table;
        for (const Export& each : kernel_exports()) {
            table.emplace(each.name, &each);
        }
        return table;
    }();
    const auto found = by_name.find(name);
    return found != by_name.end() ? found->second : nullptr;
}

void* address_of(const Export& symbol) {
    return symbol.function != nullptr ? reinterpret_cast<void*>(symbol.function) : const_cast<void*>(symbol.variable());
}

Addresses exports_of(const Mapping& mapping) {
    Addresses exports = mapping.definitions(export_prefix);
    for (auto& [name, record] : exports) {
        record = *static_cast<void**>(record);
    }
    return exports;
}

bool uses(const BuiltModule& user, const BuiltModule& provider) {
    return Linkage(user).uses(Linkage(provider));
}

void sort_by_dependency(std::vector<BuiltModule>& modules) {
    std::vector<std::pair<BuiltModule, Linkage>> left;
    left.reserve(modules.size());
    for (const BuiltModule& module : modules) {
        left.emplace_back(module, Linkage(module));
    }
    for (BuiltModule& place : modules) {
        auto ready = std::find_if(left.begin(), left.end(), [&](const auto& user) {
            return std::none_of(left.begin(), left.end(),
                                [&](const auto& other) { return user.second.uses(other.second); });
        });
        ready = ready != left.end() ? ready : left.begin();
        place = ready->first;
        left.erase(ready);
    }
}

Module module_of(const Mapping& mapping) {
    const BuiltModule& built = mapping.built();
    const auto function = [&](std::string_view name) { return mapping.definitions(name)[""]; };
    Module module{
        .name = built.name,
        .binary = built.path,
        .source_digest = built.source_digest,
        .code_digest = digest_of(built.file.section(".text")),
        .image = mapping.image(),
        .init = reinterpret_cast<int (*)()>(function("init_module")),
        .exit = reinterpret_cast<void (*)()>(function("cleanup_module")),
    };
    module.has_own_init = module.init != nullptr;
    // A tree's glue wraps both in what Linux's module loader does.
    if (void* load = function("verbsim_init_module")) {
        const bool can_unload = module.init == nullptr || module.exit != nullptr;
        module.init = reinterpret_cast<int (*)()>(load);
        module.exit = can_unload ? reinterpret_cast<void (*)()>(function("verbsim_exit_module")) : nullptr;
    }
    for (const auto& [name, record] : mapping.definitions(parameter_prefix)) {
        module.parameters.push_back(static_cast<const verbsim_parameter*>(record));
    }
    return module;
}

}  // namespace verbsim::sim
