// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <string>

#include "uapi/services.hpp"

namespace verbsim::uapi {

/// The library call behind a `write` or an `ioctl` of the current process's on a node of /dev/infiniband, which has
/// failed with `error`, on either core. Empty if libibverbs or librdmacm expect that failure and the program never sees
/// it.
std::string name_of_failed_write(std::string_view path, UserAddress buffer, int error);
std::string name_of_failed_ioctl(UserAddress argument, int error);

}  // namespace verbsim::uapi
