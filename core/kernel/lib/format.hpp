// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <cstdarg>
#include <span>

#include "core/base/call.hpp"

namespace verbsim::kernel {

/// The kernel's `vsnprintf`, with its %p extensions. Returns the length of the whole text, writes what fits, and
/// ends that with a NUL unless `buffer` is empty. It is no switch point. A freed string or object among the
/// arguments is reported against `call`.
int format(std::span<char> buffer, const char* pattern, va_list arguments, Call call = {});

}  // namespace verbsim::kernel
