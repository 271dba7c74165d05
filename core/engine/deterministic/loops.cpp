// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/engine/deterministic/loops.hpp"

#include "core/base/random.hpp"
#include "core/engine/frames.hpp"

namespace verbsim::engine {
namespace {

constexpr std::size_t most_states = 4096;

struct Fingerprint {
    std::uint64_t place;
    std::uint64_t state;
};

[[gnu::no_sanitize_address]] std::uint64_t hash_locals(std::uint64_t hash, const FrameRecord& callee) {
    const auto* end = reinterpret_cast<const std::uint64_t*>(callee.caller);
    for (const auto* word = reinterpret_cast<const std::uint64_t*>(&callee + 1); word < end; ++word) {
        hash = mix(hash, *word);
    }
    return hash;
}

Fingerprint take_fingerprint(const Fiber& task) {
    Fingerprint print{mix(task.id, static_cast<std::uint64_t>(task.wait != nullptr)), 0};
    const FrameRecord* callee = nullptr;
    walk_frames(__builtin_frame_address(0), task.stack, [&](const FrameRecord& frame) {
        if (callee != nullptr && machine().owner_of(callee->return_address) == Owner::user) {
            print.place = mix(print.place, callee->return_address);
            print.state = hash_locals(print.state, *callee);
        }
        callee = &frame;
        return true;
    });
    print.state = mix(mix(print.place, print.state), reinterpret_cast<std::uintptr_t>(task.step.object));
    return print;
}

}  // namespace

void LoopMonitor::fingerprint(Fiber& task) {
    if (machine().owner_of(task.step.call.site) != Owner::user) {
        on_progress();
        return;
    }
    if (seen_.size() > most_states) {
        on_progress();
        unwatched_steps_ *= 2;
        return;
    }
    const Fingerprint print = take_fingerprint(task);
    // On the first visit to a place, the frame may still hold what an earlier run left on the stack. Looking at it
    // then would make the verdict depend on that run.
    if (seen_.insert(print.place) || seen_.insert(print.state)) {
        on_new_state();
        return;
    }
    task.repeats_in_epoch = epoch_;
    ++stale_steps_;
}

void LoopMonitor::forget() {
    seen_ = {};
    on_new_state();
}

void LoopMonitor::on_new_state() {
    stale_steps_ = 0;
    ++epoch_;
}

}  // namespace verbsim::engine
