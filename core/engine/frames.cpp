// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/engine/frames.hpp"

#include <bit>

#include "core/base/guard.hpp"
#include "core/base/history.hpp"
#include "core/engine/engine.hpp"

namespace verbsim::engine {
namespace {

[[gnu::noinline]] Backtrace frames_from(Site site) {
    Backtrace trace;
    bool reached = false;
    walk_frames(__builtin_frame_address(0), current().stack, [&](const FrameRecord& frame) {
        reached = reached || frame.return_address == site;
        return !reached || is_glue(frame.return_address) || trace.add(frame.return_address);
    });
    if (!reached) {
        trace.add(site);
    }
    return trace;
}

[[gnu::always_inline]] inline std::uint32_t record_stack(Site site, History& history) {
    if (!in_task() || site == 0) {
        return 0;
    }
    std::uint64_t hash = site;
    // Far more than a backtrace has, even with verbsim's own frames and the glue's.
    int frames_left = 256;
    walk_frames(__builtin_frame_address(0), current().stack, [&](const FrameRecord& frame) {
        hash = (std::rotl(hash, 23) ^ frame.return_address) * 0x9e37'79b9'7f4a'7c15U;
        return --frames_left != 0;
    });
    const Guard guard(history.guard);
    return history.intern(hash, [site] { return frames_from(site); });
}

}  // namespace

Call detail::find_module_call(const char* function) {
    constexpr int most_frames = 12;
    Call call = caller(function);
    int frames = 0;
    walk_frames(__builtin_frame_address(0), current().stack, [&](const FrameRecord& frame) {
        const bool found = machine().image_of(frame.return_address) >= 0;
        call.site = found ? frame.return_address : call.site;
        return !found && ++frames < most_frames;
    });
    return call;
}

Origin detail::record_origin(Call call) {
    const std::uint32_t task = in_task() ? current().id : 0;
    if (machine().history->scope() == History::Scope::boot) {
        return {call, record_stack(call.site, *machine().history), Origin::boot_task + task, 0};
    }
    return {call, record_stack(call.site, *machine().history), task, get().steps()};
}

Origin origin_with_stack(Call call) {
    Origin origin = origin_of(call);
    if (History* stacks = machine().search_stacks;
        origin.stack == 0 && stacks != nullptr && checks_are_on && machine().image_of(call.site) >= 0) {
        origin.stack = record_stack(call.site, *stacks);
    }
    return origin;
}

std::vector<Site> stack_of(const Origin& origin) {
    if (origin.stack == 0 || machine().image_of(origin.call.site) < 0) {
        return {};
    }
    const History& history = *(machine().history != nullptr ? machine().history : machine().search_stacks);
    const Guard guard(History::guard);
    const std::span<const Site> stack = history.stack(origin.stack);
    return {stack.begin(), stack.end()};
}

}  // namespace verbsim::engine
