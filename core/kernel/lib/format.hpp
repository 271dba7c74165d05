// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <cstdarg>
#include <span>

#include "core/base/call.hpp"

namespace verbsim::kernel {

/// The kernel's `vsnprintf`, with its %p extensions. Returns the length of the whole text, writes what fits, and
/// ends that with a NUL unless `buffer` is empty. With a `call`, the strings and objects among the arguments are read
/// by `check::module_access`, which can be a switch point.
int format(std::span<char> buffer, const char* pattern, va_list arguments, Call call = {});

/// Reads what `format` would read, and spends no time on the text.
void read_format_arguments(const char* pattern, va_list arguments, Call call);

}  // namespace verbsim::kernel
