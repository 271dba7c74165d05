// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/engine/frames.hpp"

#include "core/base/guard.hpp"
#include "core/base/history.hpp"
#include "core/engine/engine.hpp"

namespace verbsim::engine {

std::uint32_t detail::record_stack(Site site) {
    if (!in_task() || site == 0) {
        return 0;
    }
    Backtrace trace;
    bool reached = false;
    walk_frames(__builtin_frame_address(0), current().stack, [&](const FrameRecord& frame) {
        reached = reached || frame.return_address == site;
        return !reached || trace.add(frame.return_address);
    });
    if (!reached) {
        trace.add(site);
    }
    History& history = *machine().history;
    const Guard guard(history.guard);
    return history.intern(trace.sites());
}

}  // namespace verbsim::engine
