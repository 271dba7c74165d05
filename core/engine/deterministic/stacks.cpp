// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/engine/deterministic/stacks.hpp"

#include <sanitizer/asan_interface.h>
#include <sys/mman.h>

#include <cerrno>
#include <system_error>

#include "core/engine/engine.hpp"

namespace verbsim::engine {
namespace {

constexpr std::size_t guard_bytes = std::size_t{64} << 10;
constexpr std::size_t slot_bytes = guard_bytes + stack_bytes;
constexpr std::uintptr_t preferred_address = 0x7e98'0000'0000;

}  // namespace

Stacks::Stacks()
    : base_(static_cast<std::byte*>(mmap(reinterpret_cast<void*>(preferred_address), most_tasks * slot_bytes, PROT_NONE,
                                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0))) {
    if (base_ == MAP_FAILED) {
        throw std::system_error(errno, std::generic_category(), "cannot reserve address space for stacks");
    }
}

Stacks::~Stacks() {
    ASAN_UNPOISON_MEMORY_REGION(base_, mapped_ * slot_bytes);
    munmap(base_, most_tasks * slot_bytes);
}

std::span<std::byte> Stacks::take() {
    std::span<std::byte> stack;
    if (!free_.empty()) {
        stack = free_.back();
        free_.pop_back();
    } else {
        std::byte* start = base_ + handed_out_ * slot_bytes + guard_bytes;
        if (handed_out_ == mapped_) {
            if (mapped_ == most_tasks || mprotect(start, stack_bytes, PROT_READ | PROT_WRITE) != 0) {
                return {};
            }
            ++mapped_;
        }
        // Tops at the same offset in a page would fight over the same cache sets.
        const std::size_t stagger_bytes = handed_out_ % 7 * 576;
        stack = {start, stack_bytes - stagger_bytes};
        ++handed_out_;
    }
    ASAN_UNPOISON_MEMORY_REGION(stack.data(), stack.size());
    return stack;
}

void Stacks::reset() {
    handed_out_ = 0;
    free_.clear();
}

}  // namespace verbsim::engine
