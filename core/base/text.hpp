// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>

namespace verbsim {

/// Bad usage or input: the command ends with status 2 and this message, which names the cause.
/// Simulated code never throws it.
class InputError : public std::runtime_error {
public:
    template <class... Arguments>
    explicit InputError(fmt::format_string<Arguments...> format, Arguments&&... arguments)
        : std::runtime_error(fmt::format(format, std::forward<Arguments>(arguments)...)) {}
};

/// "1 task", "2 tasks", "10,000 schedules".
std::string counted(unsigned long long count, std::string_view noun);

}  // namespace verbsim
