// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "core/abi/completion.h"
#include "core/base/call.hpp"

namespace verbsim::kernel {

/// `complete` for a primitive that acts on behalf of its caller.
void complete_one(completion& completion, Call call);
/// `wait_for_completion` likewise. `what` completes "waits for ..." in a report.
void wait_for_one(completion& completion, const char* what, Call call);

}  // namespace verbsim::kernel
