// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <array>
#include <cstring>

/// A user's function in the place of one of verbsim's. The original's first bytes become a jump, so it holds for every
/// caller, those inside verbsim too.
namespace verbsim {

/// The first bytes of that jump, `movabs $TARGET, %r11`. No compiled function starts with them.
inline constexpr std::array<unsigned char, 2> replacement_opcode{0x49, 0xbb};

/// Where Linux has one exported function call another, ours shares code with the second instead, so that findings point
/// at the module's call. Such a place must ask this first.
template <class Function>
[[gnu::no_sanitize_address]] bool is_replaced(Function* function) {
    const auto* code = reinterpret_cast<const unsigned char*>(function);
    return code[0] == replacement_opcode[0] && code[1] == replacement_opcode[1];
}

}  // namespace verbsim
