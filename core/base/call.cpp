// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/base/call.hpp"

#include "core/base/call_as.hpp"

asm(R"(
    .pushsection .text
    .globl verbsim_call_as, verbsim_call_as_return
    .type verbsim_call_as, @function
verbsim_call_as:
    .cfi_startproc
    push %rbp
    .cfi_def_cfa_offset 16
    .cfi_offset %rbp, -16
    mov %rsp, %rbp
    call *16(%rbp)
verbsim_call_as_return:
    pop %rbp
    .cfi_def_cfa_offset 8
    ret
    .cfi_endproc
    .size verbsim_call_as, . - verbsim_call_as
    .popsection
)");

namespace verbsim {

[[gnu::noinline, gnu::no_sanitize_address]] Call detail::past_glue(Call call) {
    // A frame starts with its caller's frame pointer and its return address, and its stacked arguments follow.
    const auto* frame = static_cast<const Site*>(__builtin_frame_address(0));
    while (frame[1] != call.site) {
        frame = reinterpret_cast<const Site*>(frame[0]);
    }
    if (call.site == reinterpret_cast<Site>(&verbsim_call_as_return)) {
        return *reinterpret_cast<const Call* const*>(frame[0])[3];
    }
    while (is_glue(frame[1])) {
        frame = reinterpret_cast<const Site*>(frame[0]);
    }
    return {call.function, frame[1]};
}

}  // namespace verbsim
