// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <cstddef>
#include <string_view>

#include "core/base/call.hpp"

/// Finds uninitialised memory by its value, which survives any copy and costs nothing until it is looked for.
namespace verbsim::check {

/// What the heap fills new blocks with. Two of them make no address, and nobody's test pattern has it.
inline constexpr wchar_t fresh_word = 0x5ac7'5a93;

/// Reports an aligned word in the range that nothing has written, unless `origin` is in verbsim's own code. The range
/// must be readable. `receiver` completes "reach ...".
void expect_initialised(const void* address, std::size_t bytes, std::string_view receiver, const Origin& origin);

}  // namespace verbsim::check
