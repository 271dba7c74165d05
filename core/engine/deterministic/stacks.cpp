// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/engine/deterministic/stacks.hpp"

#include <sanitizer/asan_interface.h>
#include <sys/mman.h>

#include <algorithm>

#include "core/engine/deterministic/fiber.hpp"

namespace verbsim::engine {
namespace {

constexpr std::size_t guard_bytes = std::size_t{64} << 10;
constexpr std::size_t slot_bytes = guard_bytes + stack_bytes;
constexpr std::uintptr_t preferred_address = 0x7e98'0000'0000;

/// Null if the host refuses.
std::byte* map_slot(std::size_t index) {
    auto* slot =
        static_cast<std::byte*>(mmap(reinterpret_cast<void*>(preferred_address + index * slot_bytes), slot_bytes,
                                     PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
    if (slot == MAP_FAILED) {
        return nullptr;
    }
    if (mprotect(slot + guard_bytes, stack_bytes, PROT_READ | PROT_WRITE) != 0) {
        munmap(slot, slot_bytes);
        return nullptr;
    }
    return slot;
}

}  // namespace

Stacks::~Stacks() {
    for (std::byte* slot : slots_) {
        ASAN_UNPOISON_MEMORY_REGION(slot, slot_bytes);
        munmap(slot, slot_bytes);
    }
}

std::span<std::byte> Stacks::take() {
    std::span<std::byte> stack;
    if (!free_.empty()) {
        stack = free_.back();
        free_.pop_back();
    } else {
        if (handed_out_ == slots_.size()) {
            std::byte* slot = map_slot(handed_out_);
            if (slot == nullptr) {
                return {};
            }
            slots_.push_back(slot);
        }
        // Tops at the same offset in a page would fight over the same cache sets.
        const std::size_t stagger_bytes = handed_out_ % 7 * 576;
        stack = {slots_[handed_out_] + guard_bytes, stack_bytes - stagger_bytes};
        ++handed_out_;
    }
    ASAN_UNPOISON_MEMORY_REGION(stack.data(), stack.size());
    return stack;
}

void Stacks::save(std::span<Task* const> tasks) {
    saved_.clear();
    for (const Task* task : tasks) {
        if (auto* context = static_cast<std::byte*>(as_fiber(*task).saved_context)) {
            ASAN_UNPOISON_MEMORY_REGION(task->stack.data(), task->stack.size());
            saved_.push_back({task->stack, {context, task->stack.data() + task->stack.size()}});
        }
    }
    saved_handed_out_ = saved_.empty() ? 0 : handed_out_;
    saved_free_ = saved_.empty() ? decltype(free_){} : free_;
}

void Stacks::reset() {
    handed_out_ = saved_handed_out_;
    free_ = saved_free_;
    // Even a task that has not run is restored, since its wakers write to its stack.
    for (const auto& [stack, top] : saved_) {
        ASAN_UNPOISON_MEMORY_REGION(stack.data(), stack.size());
        std::copy_backward(top.begin(), top.end(), stack.end());
    }
}

}  // namespace verbsim::engine
