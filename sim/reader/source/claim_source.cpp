// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/reader/source/claim_source.hpp"

#include "sim/reader/hang.hpp"
#include "sim/reader/model.hpp"

namespace verbsim::sim::reader {
namespace {

/// From the function that takes the lock.
std::vector<TraceFrame> frames_of(const Link& link) {
    std::vector<TraceFrame> frames;
    for (auto function = std::ranges::find(link.stack, link.taken.caller); function != link.stack.end(); ++function) {
        frames.push_back({*function});
    }
    return frames;
}

bool is_class_of(const Link& link, const SourceUse& use) {
    return member_in(link.lock.name) == member_in(use.object.name);
}

}  // namespace

std::vector<std::string> add_source(Claim& claim, Program& program) {
    if (!is_cycle(claim.kind) || claim.source != Source::report) {
        return {};
    }
    std::set<std::string> functions;
    for (const Link& link : claim.links) {
        for (const TraceFrame& frame : frames_of(link)) {
            functions.insert(frame.function);
        }
    }
    program.read(functions);
    std::set<std::string> misfits;
    for (std::size_t index = 0; index < claim.links.size(); ++index) {
        Link& link = claim.links[index];
        Link& before = claim.links[(index + claim.links.size() - 1) % claim.links.size()];
        SourceTrace trace =
            program.follow(frames_of(link), {spins(link.taken.type) ? WaitKind::spinlock : WaitKind::unknown});
        misfits.insert(trace.misfits.begin(), trace.misfits.end());
        std::erase_if(trace.waits, [&](const SourceWait& wait) { return !is_class_of(link, wait.awaited); });
        const auto agrees = [&](const SourceWait& wait) {
            return wait.awaited.wait.mode == trace.waits.front().awaited.wait.mode;
        };
        if (link.taken.mode == Mode::unknown && !trace.waits.empty() && std::ranges::all_of(trace.waits, agrees)) {
            link.taken.mode = trace.waits.front().awaited.wait.mode;
        }
        for (const SourceUse& held : trace.waits.size() == 1 ? trace.waits.front().held : trace.held) {
            if (is_class_of(before, held) && !link.after_gap) {
                before.held_mode = before.held_mode == Mode::unknown ? held.wait.mode : before.held_mode;
                before.holder = before.holder.empty() ? held.function : before.holder;
            } else if (!held.is_uncertain && !held.object.name.empty()) {
                link.enclosing.push_back(held.object.name);
                if (held.object.is_global && held.wait.mode == Mode::write) {
                    link.gates.insert(held.object.name);
                }
            }
        }
    }
    return {misfits.begin(), misfits.end()};
}

}  // namespace verbsim::sim::reader
