// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/check/report.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <set>

#include "core/base/finding.hpp"
#include "core/base/guard.hpp"
#include "core/base/random.hpp"
#include "core/check/memory/active.hpp"
#include "core/check/memory/heap.hpp"
#include "core/check/premise.hpp"
#include "core/check/task_state.hpp"
#include "core/engine/deterministic/inspect.hpp"
#include "core/engine/frames.hpp"

namespace verbsim::check {
namespace {

struct Reporter {
    unsigned guard = 0;
};

void add_life_story(Finding& finding) {
    const std::optional<Block> block = find_block(finding.object);
    if (!block) {
        return;
    }
    finding.object = block->start;
    finding.object_bytes = block->bytes;
    if (block->freed) {
        finding.evidence.push_back({"The object was freed", block->freed_at});
    }
    finding.evidence.push_back({"The object was allocated", block->allocated_at});
}

/// A finding follows from an earlier one of its task that came from the same call, or from taking a lock that the
/// task still holds.
std::optional<int> cause_in(const TaskState& state, const Origin& origin) {
    for (const HeldLock& lock : state.held) {
        if (lock.finding >= 0) {
            return lock.finding;
        }
    }
    const Origin& last = state.last_finding_origin;
    if (state.last_finding >= 0 && last.call.site == origin.call.site && origin.step - last.step <= 1) {
        return state.last_finding;
    }
    return std::nullopt;
}

/// The task at fault, if it is still in that call.
const engine::Task* task_in_call(const Finding& finding) {
    if (engine::in_task() && finding.origin.task == engine::current().id) {
        return &engine::current();
    }
    if (!engine::is_deterministic()) {
        return nullptr;
    }
    const auto tasks = engine::live_tasks();
    const auto found = std::ranges::find_if(tasks, [&](const engine::Task* task) {
        const bool waits_there = task->wait != nullptr && task->origin.step == finding.origin.step &&
                                 task->origin.call.site == finding.origin.call.site;
        return task->id == finding.origin.task && (is_hang(finding.kind) || waits_there);
    });
    return found != tasks.end() ? *found : nullptr;
}

/// Gives `visit` the return addresses of a task that runs or stands still, innermost first, while it says true.
template <class Visit>
void walk_stack(const engine::Task& task, Visit visit) {
    const bool runs = engine::in_task() && &task == &engine::current();
    engine::walk_frames(runs ? __builtin_frame_address(0) : engine::innermost_frame(task), task.stack,
                        [&](const engine::FrameRecord& frame) { return visit(frame.return_address); });
}

/// A search keeps few stacks, but a suppression may name a caller.
void add_callers(Finding& finding) {
    constexpr std::size_t most_callers = 32;
    if (finding.kind == Kind::leak) {
        const std::vector<Site> stack = engine::stack_of(finding.origin);
        finding.callers.assign(stack.begin() + (stack.empty() ? 0 : 1), stack.end());
    }
    const engine::Task* task = task_in_call(finding);
    if (task == nullptr || !finding.callers.empty()) {
        return;
    }
    bool reached = false;
    walk_stack(*task, [&](Site site) {
        if (reached) {
            finding.callers.push_back(site);
        }
        reached = reached || site == finding.origin.call.site;
        return finding.callers.size() < most_callers;
    });
}

void add_concurrent_calls(Finding& finding) {
    if (!engine::is_deterministic()) {
        return;
    }
    std::vector<Site>& sites = finding.concurrent_calls;
    for (const Origin& origin : origins_of_active()) {
        if (!origin.is_from_boot() && machine().owner_of(origin.call.site) == Owner::core) {
            std::ranges::copy(engine::stack_of(origin), std::back_inserter(sites));
        }
    }
    for (const engine::Task* task : engine::live_tasks()) {
        std::ranges::copy(engine::stack_of(task->queued_at), std::back_inserter(sites));
        if (task->id != finding.origin.task && !task->stack.empty()) {
            walk_stack(*task, [&](Site site) {
                sites.push_back(site);
                return true;
            });
        }
    }
}

/// Of the lock warnings.
bool turns_lockdep_off(Kind kind) {
    return kind != Kind::sleep_in_atomic && kind != Kind::rcu_usage && kind != Kind::assert_held;
}

}  // namespace

int report(Finding&& finding) {
    add_life_story(finding);
    add_premises(finding);
    add_callers(finding);
    add_concurrent_calls(finding);
    TaskState* state = engine::in_task() && !is_hang(finding.kind) ? &state_of(engine::current()) : nullptr;
    if (state != nullptr && state->debug_locks != nullptr && is_lock_warning(finding.kind)) {
        if (turns_lockdep_off(finding.kind)) {
            *state->debug_locks = 0;
        }
        return -1;
    }
    const Origin origin = finding.origin;
    if (state != nullptr && finding.kind != Kind::leak) {
        finding.cause = cause_in(*state, origin);
    }
    const std::optional<int> cause = finding.cause;
    const Guard guard(arena::part<Reporter>().guard);
    const int position = machine().sink.on_finding(std::move(finding));
    if (state != nullptr) {
        state->last_finding = cause.value_or(position);
        state->last_finding_origin = origin;
    }
    return position;
}

void report(Kind kind, std::string summary, Call call) {
    const Origin origin = engine::origin_of(call);
    report({.kind = kind, .summary = std::move(summary), .origin = origin, .evidence = {{"It happens here", origin}}});
}

void report_leak(Finding finding, std::span<const Origin> origins) {
    std::set<std::uint64_t> paths;
    for (const Origin& origin : origins) {
        const std::vector<Site> stack = engine::stack_of(origin);
        finding.path = std::accumulate(stack.begin(), stack.end(), std::uint64_t{0}, mix);
        if (paths.insert(finding.path).second) {
            finding.origin = finding.evidence.front().origin = origin;
            report(Finding(finding));
        }
    }
}

void report_warn(std::string summary, Call call) {
    if (!engine::get().timed_out_early() || machine().owner_of(call.site) != Owner::user) {
        report(Kind::warning, std::move(summary), call);
    }
}

void report_fatal(Kind kind, std::string summary, Call call) {
    report(kind, std::move(summary), call);
    engine::get().halt();
    std::abort();
}

}  // namespace verbsim::check
