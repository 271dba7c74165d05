// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/check/memory/stack.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "core/base/arena_containers.hpp"
#include "core/base/export.hpp"
#include "core/base/finding.hpp"
#include "core/check/checkers.hpp"
#include "core/check/memory/active.hpp"
#include "core/check/memory/describe.hpp"
#include "core/check/memory/layout.hpp"
#include "core/check/memory/uninitialised.hpp"
#include "core/check/memory/weak_memory.hpp"
#include "core/check/report.hpp"
#include "core/check/task_state.hpp"
#include "core/engine/deterministic/inspect.hpp"

namespace verbsim::check {

/// The start of a function's block.
struct VariableBlock {
    const VariableBlock* outer;
    const FrameLayout* layout;
    /// What this frame and those outside it would take of a kernel's stack.
    std::size_t kernel_bytes;

    [[nodiscard]] const std::byte* start() const { return reinterpret_cast<const std::byte*>(this); }
    [[nodiscard]] std::span<const StackVariable> variables() const {
        return {reinterpret_cast<const StackVariable*>(layout + 1), layout->variables};
    }
};

static_assert(sizeof(VariableBlock) <= frame_header_bytes);

namespace {

/// The stacks on which a task with variables has ended, by their ends. A later task may be using one.
struct RetiredStacks {
    arena::Map<const void*, const void*> starts;
};

const VariableBlock* innermost_block(const engine::Task& task) {
    return task.checks != nullptr ? static_cast<const TaskState*>(task.checks)->variables : nullptr;
}

const VariableBlock* block_holding(const engine::Task& task, const void* address) {
    for (const VariableBlock* block = innermost_block(task); block != nullptr && address >= block;
         block = block->outer) {
        if (address < block->start() + block->layout->block_bytes) {
            return block;
        }
    }
    return nullptr;
}

[[gnu::cold, gnu::noinline]] void report_stack_overrun(const VariableBlock& block, std::ptrdiff_t offset,
                                                       std::size_t bytes, Access access, Call call) {
    // Running off the end is the commoner mistake, so only the last quarter of a red zone counts as an underrun.
    const StackVariable* nearest = block.variables().data();
    for (const StackVariable& variable : block.variables()) {
        nearest = offset + variable_red_zone_bytes / 4 >= variable.offset ? &variable : nearest;
    }
    const char* name = reinterpret_cast<const char*>(block.layout) + nearest->name_offset;
    report(Kind::out_of_bounds,
           fmt::format("{} at offset {} of {}{}a {}-byte variable on a stack, which is out of its bounds.",
                       describe_access(bytes, access, call), offset - nearest->offset, name, *name != '\0' ? ", " : "",
                       std::uint32_t{nearest->bytes}),
           call);
}

/// A write would go on into the frames, verbsim's among them, so it ends the run.
bool check_in_block(const VariableBlock& block, const void* address, std::size_t bytes, Access access, Call call) {
    const auto offset = static_cast<std::size_t>(static_cast<const std::byte*>(address) - block.start());
    for (const StackVariable& variable : block.variables()) {
        if (const std::size_t within = offset - variable.offset;
            within < variable.bytes && bytes <= variable.bytes - within) {
            return true;
        }
    }
    if (bytes == 0 || block.variables().empty()) {
        return true;
    }
    report_stack_overrun(block, static_cast<std::ptrdiff_t>(offset), bytes, access, call);
    if (access == Access::write) {
        engine::get().halt();
    }
    return false;
}

/// Null if the address is on no other task's stack.
const engine::Task* other_task_at(const void* address) {
    if (!engine::is_deterministic() || machine().arena.offset_of(address) < machine().arena.capacity() ||
        machine().pages.offset_of(address) < machine().pages.capacity()) {
        return nullptr;
    }
    const auto tasks = engine::live_tasks();
    const auto found =
        std::find_if(tasks.begin(), tasks.end(), [&](const engine::Task* task) { return on_stack_of(*task, address); });
    return found != tasks.end() ? *found : nullptr;
}

/// For an address on the task's stack and in none of its blocks. What verbsim passes to a callback is live.
bool is_in_dead_frame(const engine::Task& task, const void* innermost_frame, const void* address, Site accessor) {
    const bool own = &task == &engine::current();
    bool in_glue_frame = false;
    bool has_module_frame_below = false;
    bool in_module_frame = false;
    engine::walk_frames(innermost_frame, task.stack, [&](const engine::FrameRecord& frame) {
        if (address < &frame + 1) {
            return false;
        }
        in_module_frame = machine().image_of(frame.return_address) >= 0;
        in_glue_frame = is_glue(frame.return_address);
        has_module_frame_below |= in_module_frame;
        return !(in_module_frame && own);
    });
    // The glue announces no variables, and hands some to the tree's code.
    if (in_glue_frame && machine().owner_of(accessor) != Owner::user) {
        return false;
    }
    if (!in_module_frame || own) {
        return !has_module_frame_below;
    }
    // A frame has nothing but its block that another task could have been told of.
    for (const VariableBlock* block = innermost_block(task); block != nullptr; block = block->outer) {
        if (block->layout->irregular != 0) {
            return false;
        }
    }
    return true;
}

bool is_on_retired_stack(const void* address) {
    const auto* retired = arena::part_if_started<RetiredStacks>();
    if (retired == nullptr) {
        return false;
    }
    const auto found = retired->starts.upper_bound(address);
    return found != retired->starts.end() && found->second <= address;
}

[[noreturn, gnu::cold]] void report_dead_frame(const engine::Task* owner, Call call) {
    report_fatal(Kind::use_after_free,
                 fmt::format("{} {} a variable on {}.", engine::current().name.data(),
                             is_access(call) ? "touches" : fmt::format("calls {}() on", call.function),
                             owner != nullptr
                                 ? fmt::format("the stack of {}, in a function that has returned", owner->name.data())
                                 : "the stack of a task that has ended"),
                 call);
}

void enter_frame(VariableBlock* block, const FrameLayout* layout) {
    // The loop monitor compares whole frames, so the red zones must not keep what earlier calls left there.
    constexpr std::size_t gap_bytes = variable_red_zone_bytes + 16;
    auto* start = reinterpret_cast<std::byte*>(block);
    std::memset(start, 0, frame_header_bytes);
    block->layout = layout;
    for (const StackVariable& variable : block->variables()) {
        std::memset(start + variable.offset - variable_red_zone_bytes, 0, variable_red_zone_bytes);
        std::memset(start + (variable.offset + variable.bytes - 1) / 16 * 16, 0, gap_bytes);
    }
    TaskState& state = state_of(engine::current());
    block->outer = std::exchange(state.variables, block);
    block->kernel_bytes = layout->kernel_bytes + (block->outer != nullptr ? block->outer->kernel_bytes : 0);
    state.has_had_variables = true;
    if (block->kernel_bytes > kernel_stack_bytes) [[unlikely]] {
        report_fatal(Kind::crash,
                     fmt::format("{} overflows its stack: its functions need at least {} bytes, and a kernel stack "
                                 "has {}.",
                                 engine::current().name.data(), block->kernel_bytes, kernel_stack_bytes),
                     caller("a function"));
    }
}

/// The variables' memory is about to be put to other uses, so none may be left showing an old value.
void settle_variables() {
    if (WeakMemory* weak = Checkers::active().weak_memory) {
        weak->settle();
    }
}

void leave_frame() {
    settle_variables();
    auto& state = *static_cast<TaskState*>(engine::current().checks);
    const VariableBlock& block = *std::exchange(state.variables, state.variables->outer);
    note_store(&block, block.layout->block_bytes);
    expect_nothing_active_on_stack(&block, block.layout->block_bytes, caller("a return"));
}

void end_variable(const void* start, std::size_t bytes) {
    expect_nothing_active_on_stack(start, bytes, caller("the end of a scope"));
}

}  // namespace

bool check_own_stack_access(const void* address, std::size_t bytes, Access access, Call call) {
    const VariableBlock* block = engine::in_task() ? block_holding(engine::current(), address) : nullptr;
    return block == nullptr || check_in_block(*block, address, bytes, access, call);
}

bool check_any_stack_access(const void* address, std::size_t bytes, Access access, Call call) {
    const bool own = on_stack_of(engine::current(), address);
    const engine::Task* owner = own ? &engine::current() : other_task_at(address);
    if (const VariableBlock* block = owner != nullptr ? block_holding(*owner, address) : nullptr) {
        return check_in_block(*block, address, bytes, access, call);
    }
    if (machine().image_of(call.site) >= 0 &&
        (owner == nullptr ? is_on_retired_stack(address)
                          : is_in_dead_frame(*owner, own ? __builtin_frame_address(0) : engine::innermost_frame(*owner),
                                             address, call.site))) {
        report_dead_frame(owner, call);
    }
    return true;
}

void retire_stack(engine::Task& task) {
    const auto* state = static_cast<const TaskState*>(task.checks);
    if (state == nullptr || !state->has_had_variables) {
        return;
    }
    if (state->variables != nullptr) {
        expect_nothing_active_on_stack(task.stack.data(), task.stack.size(), task.step.call);
    }
    if (engine::is_deterministic()) {
        arena::part<RetiredStacks>().starts.emplace(task.stack.data() + task.stack.size(), task.stack.data());
    }
}

VERBSIM_EXPORT_AS(__verbsim_enter_frame, enter_frame);
VERBSIM_EXPORT_AS(__verbsim_leave_frame, leave_frame);
VERBSIM_EXPORT_AS(__verbsim_end_variable, end_variable);

}  // namespace verbsim::check
