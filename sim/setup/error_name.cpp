// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/setup/error_name.hpp"

#include <cstring>
#include <string>

#include "core/base/text.hpp"

namespace verbsim::sim {

int error_named(std::string_view name, std::string_view where) {
    constexpr int highest_errno = 4095;
    const std::string_view word = name.substr(name.starts_with('-') ? 1 : 0);
    for (int number = 1; number <= highest_errno; ++number) {
        const char* known = strerrorname_np(number);
        if ((known != nullptr && word == known) || word == std::to_string(number)) {
            return -number;
        }
    }
    throw InputError("{} takes an error's name or number, such as EAGAIN or 11, not '{}'", where, name);
}

}  // namespace verbsim::sim
