// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <fmt/core.h>

#include "core/check/memory.hpp"
#include "core/check/report.hpp"
#include "core/engine/engine.hpp"

namespace verbsim::kernel {

/// For a completion or a semaphore that a module names, which knows its own address as Linux's list head does. One that
/// was never initialised, or is a copy, is reported and then starts afresh.
template <class Primitive>
void expect_initialised(Primitive& primitive, const char* what, Call call) {
    check::expect_live_frame(&primitive, call);
    if (primitive.self != &primitive && machine().owner_of(call.site) != Owner::verbsim) [[unlikely]] {
        check::report(Kind::warning,
                      fmt::format("{} calls {}() on {} that was never initialised, or has since been overwritten or "
                                  "moved.",
                                  engine::current().name.data(), call.function, what),
                      call);
        primitive = {.self = &primitive};
    }
}

}  // namespace verbsim::kernel
