// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// What a driver's show functions write with.
#include "core/abi/sysfs.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/export.hpp"
#include "core/check/memory.hpp"
#include "core/check/report.hpp"
#include "core/kernel/lib/format.hpp"
#include "core/kernel/memory/page.hpp"

namespace verbsim::kernel {
namespace {

constexpr int attribute_page_bytes = page_size;

int emit_attribute(char* buffer, int at, const char* pattern, va_list arguments, Call call) {
    if (buffer == nullptr || reinterpret_cast<std::uintptr_t>(buffer) % attribute_page_bytes != 0 || at < 0 ||
        at >= attribute_page_bytes) {
        check::report(Kind::warning,
                      fmt::format("{}() needs the start of a show function's page, and a place in it.", call.function),
                      call);
        return 0;
    }
    const int room = attribute_page_bytes - at;
    const int length = std::min(format({}, pattern, arguments), room - 1);
    if (!check::use(buffer + at, static_cast<std::size_t>(length) + 1, check::Access::write, call)) {
        return 0;
    }
    format({buffer + at, static_cast<std::size_t>(room)}, pattern, arguments, call);
    return length;
}

}  // namespace

extern "C" {

int sysfs_emit(char* buffer, const char* pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    const int length = emit_attribute(buffer, 0, pattern, arguments, caller());
    va_end(arguments);
    return length;
}

int sysfs_emit_at(char* buffer, int at, const char* pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    const int length = emit_attribute(buffer, at, pattern, arguments, caller());
    va_end(arguments);
    return length;
}

}  // extern "C"

VERBSIM_EXPORT(sysfs_emit);
VERBSIM_EXPORT(sysfs_emit_at);

}  // namespace verbsim::kernel
