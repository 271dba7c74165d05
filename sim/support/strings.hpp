// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace verbsim::sim {

/// The pieces between separators, empty ones included. They point into `text`.
std::vector<std::string_view> split(std::string_view text, char separator);

/// Without white space at either end.
std::string_view trimmed(std::string_view text);

std::string join(const std::vector<std::string>& pieces, std::string_view separator);

/// "a", "a and b", "a, b and c".
std::string in_words(const std::vector<std::string>& items);

/// Empty if it is not set.
std::string environment_variable(const char* name);

}  // namespace verbsim::sim
