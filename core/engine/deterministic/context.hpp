// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <sanitizer/asan_interface.h>

#include <cstddef>
#include <span>

#include "core/engine/deterministic/stacks.hpp"
#include "core/engine/own_stack.hpp"

namespace verbsim::engine {

#if defined(__SANITIZE_ADDRESS__)
inline std::span<std::byte> host_stack() {
    static const std::span<std::byte> stack = own_stack();
    return stack;
}

inline void announce_departure(void** fake_stack, std::span<std::byte> target) {
    target = target.empty() ? host_stack() : target;
    __sanitizer_start_switch_fiber(fake_stack, target.data(), target.size());
}

inline void announce_arrival(void* fake_stack) {
    __sanitizer_finish_switch_fiber(fake_stack, nullptr, nullptr);
}
#else
inline void announce_departure(void** /*fake_stack*/, std::span<std::byte> /*target*/) {}
inline void announce_arrival(void* /*fake_stack*/) {}
#endif

/// What is on top of a fiber's stack while it does not run. The compiler saves the registers that it needs itself, and
/// kernel code leaves the floating-point modes alone.
struct SavedContext {
    void (*resume)();
    const void* frame_pointer;
};

/// Prepares a stack so that the first `switch_context` to the result runs `fiber_main`.
inline void* make_context(std::span<std::byte> stack) {
    struct Start {
        SavedContext context;
        /// Null, which ends a backtrace.
        const void* return_address;
    };
    const auto start = [] {
        announce_arrival(nullptr);
        fiber_main();
    };
    return new (stack.data() + stack.size() - sizeof(Start)) Start{{start, nullptr}, nullptr};
}

/// Saves the running context in `*save`, or drops it if `save` is null, and goes on in `target`.
/// `target_stack` is empty for the host's own stack.
[[gnu::always_inline]] inline void switch_context(void** save, void* target, std::span<std::byte> target_stack) {
    void* fake_stack = nullptr;
    announce_departure(save != nullptr ? &fake_stack : nullptr, target_stack);
    // It has no call and no return, so the processor's stack of return addresses stays in step. It steps over the red
    // zone.
    void* dropped = nullptr;
    save = save != nullptr ? save : &dropped;
    asm volatile(
        "lea -128(%%rsp), %%rsp\n\t"
        "push %%rbp\n\t"
        "lea 1f(%%rip), %%rax\n\t"
        "push %%rax\n\t"
        "mov %%rsp, (%%rsi)\n\t"
        "mov %%rdi, %%rsp\n\t"
        "pop %%rax\n\t"
        "pop %%rbp\n\t"
        "jmp *%%rax\n"
        "1:\tlea 128(%%rsp), %%rsp"
        : "+D"(target), "+S"(save)
        :
        : "rax", "rbx", "rcx", "rdx", "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15", "xmm0", "xmm1", "xmm2",
          "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15",
          "cc", "memory");
    announce_arrival(fake_stack);
}

}  // namespace verbsim::engine
