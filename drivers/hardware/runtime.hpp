// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <string_view>

namespace verbsim::drivers {

/// What a model's import is bound to, by its linker's name: the interface in this folder, allocation from the arena,
/// and the parts of the C and C++ libraries that keep no state. Null for anything else, which no snapshot could hold.
void* find_model_import(std::string_view name);

}  // namespace verbsim::drivers
