// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/setup/fabric_option.hpp"

#include "core/base/text.hpp"
#include "sim/support/strings.hpp"
#include "sim/support/suggest.hpp"

namespace verbsim::sim {

kernel::fabric::Faults read_fabric_option(std::string_view text) {
    kernel::fabric::Faults faults;
    const auto error = kernel::fabric::parse_faults(text, faults);
    if (!error) {
        return faults;
    }
    if (error->expected != nullptr) {
        throw InputError("in --fabric, {} takes {}, not '{}'", error->name, error->expected, error->value);
    }
    const std::vector<std::string> names(kernel::fabric::fault_names.begin(), kernel::fabric::fault_names.end());
    throw InputError("--fabric takes NAME=VALUE,... with the names {}, not '{}'{}", join(names, ", "), error->name,
                     did_you_mean(error->name, names));
}

}  // namespace verbsim::sim
