// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/setup/iwpmd_mode.hpp"

#include <algorithm>

#include "core/base/text.hpp"
#include "sim/support/strings.hpp"
#include "sim/support/suggest.hpp"

namespace verbsim::sim {

IwpmdMode iwpmd_mode_named(std::string_view name) {
    const auto* found = std::find(iwpmd_mode_names.begin(), iwpmd_mode_names.end(), name);
    if (found == iwpmd_mode_names.end()) {
        const std::vector<std::string> choices(iwpmd_mode_names.begin(), iwpmd_mode_names.end());
        throw InputError("--iwpmd takes {}, not '{}'{}", join(choices, ", "), name, did_you_mean(name, choices));
    }
    return static_cast<IwpmdMode>(found - iwpmd_mode_names.begin());
}

}  // namespace verbsim::sim
