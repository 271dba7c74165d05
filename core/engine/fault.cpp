// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <algorithm>

#include "core/base/guard.hpp"
#include "core/base/history.hpp"
#include "core/engine/engine.hpp"
#include "core/engine/frames.hpp"
#include "core/engine/traps.hpp"

namespace verbsim::engine {

Fault diagnose(const Trap& trap, const Task& task) {
    constexpr std::uintptr_t guard_gap_bytes = 64 << 10;
    Fault fault{trap.cause, trap.address, {{}, 0, task.id, get().steps()}};
    Backtrace trace;
    const auto floor = reinterpret_cast<std::uintptr_t>(task.stack.data());
    if (trap.cause == Fault::Cause::bad_address && floor - trap.address < guard_gap_bytes) {
        fault.cause = Fault::Cause::stack_overflow;
    } else if (trap.cause == Fault::Cause::bad_address && trap.address == trap.instruction) {
        // A call through a bad pointer: the caller's address is all that was pushed.
        const auto* top = static_cast<const std::byte*>(trap.stack_pointer);
        if (top >= task.stack.data() && top + sizeof(Site) <= task.stack.data() + task.stack.size()) {
            trace.add(*static_cast<const Site*>(trap.stack_pointer));
        }
    } else if (trap.instruction != 0) {
        // Sites are return addresses, which lie just past their instruction.
        trace.add(trap.instruction + 1);
    }
    walk_frames(trap.frame, task.stack, [&](const FrameRecord& frame) { return trace.add(frame.return_address); });

    std::span<const Site> sites = trace.sites();
    const auto in_module =
        std::find_if(sites.begin(), sites.end(), [](Site site) { return machine().image_of(site) >= 0; });
    if (in_module != sites.end()) {
        fault.origin.call.site = *in_module;
        fault.callers.assign(in_module + 1, sites.end());
        if (fault.cause == Fault::Cause::stack_overflow || fault.cause == Fault::Cause::too_many_tasks) {
            sites = {in_module, sites.end()};
        }
    } else if (!sites.empty()) {
        fault.origin.call.site = sites.front();
    }
    if (History* history = machine().history) {
        const Guard guard(history->guard);
        fault.origin.stack = history->intern(sites);
    }
    return fault;
}

}  // namespace verbsim::engine
