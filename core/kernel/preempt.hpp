// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "core/base/call.hpp"
#include "core/engine/engine.hpp"

/// The only code that changes a task's masks. None of these is a switch point.
namespace verbsim::kernel {

/// The interrupt flag in saved flags, as on x86.
inline constexpr unsigned long irqs_enabled_flag = 0x200;

bool is_cpu(long number);
/// `number`, or after a report `engine::any_cpu` if there is no such CPU.
int checked_cpu(long number, Call call);

void disable_preemption();
void enable_preemption(Call call);
void disable_bottom_halves(Call call);
void enable_bottom_halves(Call call);
/// Returns the flags from before.
unsigned long disable_interrupts();
void restore_interrupts(unsigned long flags, Call call);

}  // namespace verbsim::kernel
