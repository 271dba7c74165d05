// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <fmt/core.h>

#include <string>

#include "core/base/text.hpp"
#include "core/check/memory.hpp"
#include "core/engine/engine.hpp"

namespace verbsim::check {

/// How a report on memory begins: "insmod writes 4 bytes", or "insmod calls memcpy() on 4 bytes".
inline std::string describe_access(std::size_t bytes, Access access, Call call) {
    const char* task = engine::in_task() ? engine::current().name.data() : "The kernel";
    if (is_access(call) || std::string_view(call.function).starts_with("DMA ")) {
        return fmt::format("{} {} {}", task, access == Access::write ? "writes" : "reads", counted(bytes, "byte"));
    }
    return fmt::format("{} calls {}() on {}", task, call.function, counted(bytes, "byte"));
}

}  // namespace verbsim::check
