// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/workloads/init/linux_core.hpp"

#include <algorithm>

#include "core/abi/drivers.h"
#include "core/base/arena.hpp"
#include "core/base/export.hpp"
#include "core/check/lockdep.hpp"
#include "core/check/memory/leaks.hpp"
#include "core/kernel/errno.hpp"
#include "core/kernel/module_use.hpp"
#include "sim/module/mapping.hpp"

namespace verbsim::sim {
namespace {

struct TreeModule {
    const Module* module;
    /// The earlier ones that it imports from.
    arena::Vector<std::size_t> needs;
    bool is_loaded = false;
};

struct TreeModules {
    arena::Vector<TreeModule> all;
};

arena::Vector<TreeModule>& tree_modules() {
    return arena::part<TreeModules>().all;
}

int insert_tree_module(std::size_t index) {
    TreeModule& entry = tree_modules()[index];
    if (entry.is_loaded) {
        return 0;
    }
    for (const std::size_t need : entry.needs) {
        if (const int error = insert_tree_module(need); error < 0) {
            return error;
        }
    }
    const int status = entry.module->init != nullptr ? entry.module->init() : 0;
    check::expect_no_locks("returns from the module's init function", {});
    entry.is_loaded = status >= 0;
    return std::min(status, 0);
}

void remove_tree_module(std::size_t index) {
    auto& all = tree_modules();
    for (std::size_t later = all.size() - 1; later > index; --later) {
        if (std::find(all[later].needs.begin(), all[later].needs.end(), index) != all[later].needs.end()) {
            remove_tree_module(later);
        }
    }
    if (std::exchange(all[index].is_loaded, false) && all[index].module->exit != nullptr) {
        all[index].module->exit();
    }
}

/// 0, which is vmlinux's, if there is none.
std::size_t tree_module_named(std::string_view name) {
    const auto& all = tree_modules();
    const auto found =
        std::find_if(all.begin(), all.end(), [&](const auto& each) { return each.module->name == name; });
    return found != all.end() ? static_cast<std::size_t>(found - all.begin()) : 0;
}

/// modprobe.
int verbsim_load_module(const char* name) {
    const std::size_t index = tree_module_named(name);
    return index != 0 ? insert_tree_module(index) : -ENOENT;
}

/// rmmod, of it and first of all that use it.
int verbsim_unload_module(const char* name) {
    const std::size_t index = tree_module_named(name);
    if (index == 0) {
        return -ENOENT;
    }
    if (!kernel::try_to_begin_unload(tree_modules()[index].module->image_index, caller("delete_module"))) {
        return -EAGAIN;
    }
    remove_tree_module(index);
    return 0;
}

}  // namespace

extern "C" void* verbsim_module_symbol(const char* module, const char* name) {
    return static_cast<const Mapping*>(tree_modules()[tree_module_named(module)].module->mapping.get())
        ->definitions(name)[""];
}

VERBSIM_EXPORT(verbsim_module_symbol);
VERBSIM_EXPORT(verbsim_load_module);
VERBSIM_EXPORT(verbsim_unload_module);

const Module* start_linux(const Core& core) {
    const std::vector<Module>& modules = core.modules();
    for (const Module& module : modules) {
        tree_modules().push_back({&module, {module.needs.begin(), module.needs.end()}});
    }
    for (std::size_t index = 0; index < modules.size(); ++index) {
        if (insert_tree_module(index) < 0) {
            return &modules[index];
        }
    }
    return nullptr;
}

bool stop_linux() {
    // With such objects, unloading would only hang, or call into a module that has gone.
    if (tree_modules().empty() || check::core_holds_what_it_booted_with() || check::report_objects_left_in_core()) {
        return false;
    }
    for (std::size_t index = tree_modules().size() - 1; index != 0; --index) {
        remove_tree_module(index);
    }
    return true;
}

}  // namespace verbsim::sim
