// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <sanitizer/asan_interface.h>

#include <boost/context/detail/fcontext.hpp>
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

inline void save_departed(boost::context::detail::transfer_t from) {
    if (from.data != nullptr) {
        *static_cast<void**>(from.data) = from.fctx;
    }
}

/// Prepares a stack so that the first `switch_context` to the result runs `fiber_main`.
inline void* make_context(std::span<std::byte> stack) {
    const auto start = [](boost::context::detail::transfer_t from) {
        announce_arrival(nullptr);
        save_departed(from);
        fiber_main();
    };
    return boost::context::detail::make_fcontext(stack.data() + stack.size(), stack.size(), start);
}

/// Saves the running context in `*save`, or drops it if `save` is null, and goes on in `target`.
/// `target_stack` is empty for the host's own stack.
[[gnu::always_inline]] inline void switch_context(void** save, void* target, std::span<std::byte> target_stack) {
    void* fake_stack = nullptr;
    announce_departure(save != nullptr ? &fake_stack : nullptr, target_stack);
    // Boost's function leaves by a jump. Entering it by a call would put the processor's stack of return addresses out
    // of step, and every return that follows would be mispredicted. So this is a call spelt as a push and a jump.
    boost::context::detail::transfer_t from{};
    asm volatile(
        "lea -128(%%rsp), %%rsp\n\t"
        "lea 1f(%%rip), %%rdx\n\t"
        "push %%rdx\n\t"
        "jmp *%%rax\n"
        "1:\tlea 128(%%rsp), %%rsp"
        : "=a"(from.fctx), "=d"(from.data), "+D"(target), "+S"(save)
        : "0"(&boost::context::detail::jump_fcontext)
        : "rcx", "r8", "r9", "r10", "r11", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8",
          "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15", "cc", "memory");
    announce_arrival(fake_stack);
    save_departed(from);
}

}  // namespace verbsim::engine
