// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <array>
#include <type_traits>

#include "core/base/call.hpp"

namespace verbsim {

namespace detail {
/// Calls `function` with the six words. The last two arguments lie on the stack, where `caller()` finds `call`.
extern "C" std::uintptr_t verbsim_call_as(std::uintptr_t, std::uintptr_t, std::uintptr_t, std::uintptr_t,
                                          std::uintptr_t, std::uintptr_t, void (*function)(), const Call* call);
/// The only return address in it.
extern "C" const char verbsim_call_as_return;
}  // namespace detail

/// How one exported function calls another where Linux's does: the second gets `call` from `caller()`, so its findings
/// point at the module's call. Its arguments and result are integers or pointers.
template <class Result, class... Parameters>
Result call_as(Call call, Result (*function)(Parameters...), std::type_identity_t<Parameters>... arguments) {
    // Only this kind of cast takes both.
    const std::array<std::uintptr_t, 6> words{(std::uintptr_t)arguments...};
    return (Result)detail::verbsim_call_as(words[0], words[1], words[2], words[3], words[4], words[5],
                                           reinterpret_cast<void (*)()>(function), &call);
}

}  // namespace verbsim
