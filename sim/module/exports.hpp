// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <string_view>
#include <vector>

#include "core/base/export.hpp"
#include "sim/module/mapping.hpp"
#include "sim/module/module.hpp"

/// What the executable and built modules offer to others.
namespace verbsim::sim {

/// Null if neither the simulated kernel nor the built-in core exports `name`.
const Export* find_kernel_export(std::string_view name);
void* address_of(const Export& symbol);

/// Its EXPORT_SYMBOLs.
Addresses exports_of(const Mapping& mapping);

/// Whether `user` imports something that `provider` defines.
bool uses(const BuiltModule& user, const BuiltModule& provider);

/// A Kbuild file lists its modules in any order; as modprobe does, put each after those that it uses.
void sort_by_dependency(std::vector<BuiltModule>& modules);

/// Its entry points and parameters. The caller adds where it came from, and what keeps it mapped.
Module module_of(const Mapping& mapping);

}  // namespace verbsim::sim
