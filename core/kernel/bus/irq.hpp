// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "core/abi/irq.h"
#include "core/base/call.hpp"

/// Interrupt lines as a bus sees them. They are edge-triggered, and none of these is a switch point.
namespace verbsim::kernel::irq {

/// A number that no other line has had.
unsigned add_line();
/// Reports a handler that it still has.
void remove_line(unsigned number, Call call);

/// Its handlers run at some later step, or once it has some and is enabled. Callable under a device's Guard.
void raise(unsigned number);
/// The same for a spurious interrupt, which is forgotten if no handler can take it now.
void raise_if_handled(unsigned number);

/// Reports the handlers that are left. For the end of a run.
void report_leaks();

}  // namespace verbsim::kernel::irq
