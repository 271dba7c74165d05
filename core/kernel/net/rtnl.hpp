// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "core/abi/lockdep.h"

namespace verbsim::kernel {

/// For a subsystem that tells the validator of an order without taking RTNL.
lockdep_map& rtnl_lock_map();

}  // namespace verbsim::kernel
