// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <algorithm>
#include <climits>

#include "core/abi/printk.h"
#include "core/base/export.hpp"
#include "core/check/memory.hpp"
#include "core/kernel/lib/format.hpp"
#include "core/kernel/slab.hpp"

namespace verbsim::kernel {
namespace {

std::size_t measure(const char* pattern, va_list arguments) {
    return static_cast<std::size_t>(format({}, pattern, arguments));
}

/// Measures first, so that an overrun is reported before it happens.
int format_checked(char* buffer, std::size_t size, const char* pattern, va_list arguments, Call call) {
    size = std::min(size, measure(pattern, arguments) + 1);
    if (size != 0 && !check::module_access(buffer, size, check::Access::write, call)) {
        size = 0;
    }
    return format({buffer, size}, pattern, arguments, call);
}

int stored_length(int length, std::size_t size) {
    return size == 0 ? 0 : static_cast<int>(std::min(static_cast<std::size_t>(length), size - 1));
}

char* format_allocated(gfp_t flags, const char* pattern, va_list arguments, Call call) {
    const std::size_t size = measure(pattern, arguments) + 1;
    auto* text = static_cast<char*>(module_call_fails(flags, call) ? nullptr : allocate(size, flags, call));
    if (text != nullptr) {
        format({text, size}, pattern, arguments, call);
    }
    return text;
}

[[gnu::noinline]] int module_vsnprintf(char* buffer, std::size_t size, const char* pattern, va_list arguments) {
    return format_checked(buffer, size, pattern, arguments, caller("vsnprintf"));
}

[[gnu::noinline]] int module_vsprintf(char* buffer, const char* pattern, va_list arguments) {
    return format_checked(buffer, INT_MAX, pattern, arguments, caller("vsprintf"));
}

int module_snprintf(char* buffer, std::size_t size, const char* pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    const int length = format_checked(buffer, size, pattern, arguments, caller("snprintf"));
    va_end(arguments);
    return length;
}

int module_sprintf(char* buffer, const char* pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    const int length = format_checked(buffer, INT_MAX, pattern, arguments, caller("sprintf"));
    va_end(arguments);
    return length;
}

}  // namespace

extern "C" int vscnprintf(char* buffer, size_t size, const char* pattern, va_list arguments) {
    return stored_length(format_checked(buffer, size, pattern, arguments, caller()), size);
}

extern "C" int scnprintf(char* buffer, size_t size, const char* pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    const int length = format_checked(buffer, size, pattern, arguments, caller());
    va_end(arguments);
    return stored_length(length, size);
}

extern "C" char* kvasprintf(gfp_t flags, const char* pattern, va_list arguments) {
    return format_allocated(flags, pattern, arguments, caller());
}

extern "C" char* kasprintf(gfp_t flags, const char* pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    char* text = format_allocated(flags, pattern, arguments, caller());
    va_end(arguments);
    return text;
}

VERBSIM_EXPORT_AS(vsnprintf, module_vsnprintf);
VERBSIM_EXPORT_AS(vsprintf, module_vsprintf);
VERBSIM_EXPORT_AS(snprintf, module_snprintf);
VERBSIM_EXPORT_AS(sprintf, module_sprintf);
VERBSIM_EXPORT(vscnprintf);
VERBSIM_EXPORT(scnprintf);
VERBSIM_EXPORT(kvasprintf);
VERBSIM_EXPORT(kasprintf);

}  // namespace verbsim::kernel
