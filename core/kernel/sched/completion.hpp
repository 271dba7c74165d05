// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "core/abi/completion.h"
#include "core/base/call.hpp"

namespace verbsim::kernel {

/// `complete` for a primitive that acts on behalf of its caller.
void complete_one(completion& completion, Call call);

}  // namespace verbsim::kernel
