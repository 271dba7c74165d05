// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <string>
#include <string_view>

/// A user's text as another language needs it. Bytes that are not UTF-8 become U+FFFD.
namespace verbsim::sim {

/// With its quotes.
std::string json_string(std::string_view text);
/// For an element's content, or for an attribute's value in double quotes.
std::string html_text(std::string_view text);

}  // namespace verbsim::sim
