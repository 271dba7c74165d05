// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/iwpmd/mode.hpp"

#include <algorithm>

#include "core/base/text.hpp"

namespace verbsim::sim {

IwpmdMode iwpmd_mode_named(std::string_view name) {
    const auto* found = std::find(iwpmd_mode_names.begin(), iwpmd_mode_names.end(), name);
    if (found == iwpmd_mode_names.end()) {
        std::string choices;
        for (const std::string_view choice : iwpmd_mode_names) {
            choices.append(choices.empty() ? "" : ", ").append(choice);
        }
        throw InputError("--iwpmd takes one of {}; not '{}'", choices, name);
    }
    return static_cast<IwpmdMode>(found - iwpmd_mode_names.begin());
}

}  // namespace verbsim::sim
