// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <algorithm>

#include "core/base/history.hpp"
#include "core/base/random.hpp"
#include "core/engine/deterministic/engine.hpp"
#include "core/engine/frames.hpp"

namespace verbsim::engine {

std::uint64_t DeterministicEngine::heartbeat() const {
    return mix(mix(runs_, result_.steps), current().accesses);
}

void DeterministicEngine::on_trap(const Trap& trap) {
    trap_ = trap;
    trapped_task_ = &current();
    halt();
}

void DeterministicEngine::fail_here(Fault::Cause cause) {
    on_trap({cause, 0, 0, __builtin_frame_address(0), nullptr});
}

/// Back on the host's stack, with the task's own still intact.
void DeterministicEngine::report_trap() {
    const Trap trap = *std::exchange(trap_, std::nullopt);
    const Task& task = *trapped_task_;
    Fault fault{trap.cause, trap.address, {{}, 0, task.id, result_.steps}};
    Backtrace trace;
    const auto floor = reinterpret_cast<std::uintptr_t>(task.stack.data());
    if (trap.cause == Fault::Cause::bad_address && floor - trap.address < stack_bytes / 4) {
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
        if (fault.cause == Fault::Cause::stack_overflow || fault.cause == Fault::Cause::too_many_tasks) {
            sites = {in_module, sites.end()};
        }
    } else if (!sites.empty()) {
        fault.origin.call.site = sites.front();
    }
    if (machine().history != nullptr) {
        fault.origin.stack = machine().history->intern(sites);
    }
    observer_.on_fault(fault, task);
}

}  // namespace verbsim::engine
