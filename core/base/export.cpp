// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/base/export.hpp"

// The linker marks the ends of the section.
// NOLINTBEGIN(bugprone-reserved-identifier, modernize-avoid-c-arrays)
extern "C" [[gnu::weak]] const verbsim::Export __start_verbsim_exports[];
extern "C" [[gnu::weak]] const verbsim::Export __stop_verbsim_exports[];
// NOLINTEND(bugprone-reserved-identifier, modernize-avoid-c-arrays)

namespace verbsim {

std::span<const Export> kernel_exports() {
    return {__start_verbsim_exports, __stop_verbsim_exports};
}

}  // namespace verbsim
