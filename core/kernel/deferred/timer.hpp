// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "core/abi/timer.h"
#include "core/base/call.hpp"

namespace verbsim::kernel {

/// Arms `timer` for `delay` jiffies from now, on behalf of the work item around it. The caller holds the Guard of
/// `handlers()`.
void arm_work_timer(timer_list& timer, const void* work_function, unsigned long delay, Call call);

}  // namespace verbsim::kernel
