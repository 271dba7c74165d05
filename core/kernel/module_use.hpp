// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "core/base/call.hpp"

namespace verbsim::kernel {

/// Before the exit function of the module with this image: waits for the references to it to go, as a user would
/// try `rmmod` again, and reports those that do not. From then on `try_module_get` fails.
void begin_unload(int image, Call call);

}  // namespace verbsim::kernel
