// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <ucontext.h>

#include <csignal>
#include <cstddef>

#include "core/base/call.hpp"

/// A module's plain access to a page of a real process, whose address the processor refuses. The instruction traps, is
/// run alone with its registers pointed at a copy of the page, and traps again. That takes some microseconds.
namespace verbsim::engine {

/// An arena part, which whoever hands out such addresses fills in.
struct PageCopier {
    std::byte* (*open)(const void* page, Call call) = nullptr;
    /// Writes back what has changed.
    void (*close)(const void* copy) = nullptr;
};

/// For the hook before such an access. False if that cannot be carried out, since it is not within one page.
bool prepare_detour(const void* address, std::size_t bytes, Call call);

/// For the handler of signals. True if this was one of those two traps, and the task can go on.
bool steer_detour(int signal, const siginfo_t& information, ucontext_t& context);

}  // namespace verbsim::engine
