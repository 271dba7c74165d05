// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "core/abi/module_use.h"
#include "core/base/call.hpp"

namespace verbsim::kernel {

/// Before the exit function of the module with this image: waits for the references to it to go, as a user would
/// try `rmmod` again. From then on `try_module_get` fails. False if some remain, so that the module stays. Those are
/// reported, unless the module has pinned itself: with `__module_get`, or in its init function.
bool begin_unload(int image, Call call);

/// The same without waiting or reporting.
bool try_to_begin_unload(int image, Call call);

void put_module(module* self, Call call);

}  // namespace verbsim::kernel
