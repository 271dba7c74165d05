// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "uapi/file.hpp"

/// rdma_ucm: rdma_cm for processes, through /dev/infiniband/rdma_cm.
namespace verbsim::uapi::ucma {

inline constexpr unsigned device_major = 10;
inline constexpr unsigned device_minor = 257;

/// Loads the module. `stop` needs every file to have been closed.
void start();
void stop();

/// For the current process; or an ERR_PTR.
File* open();

}  // namespace verbsim::uapi::ucma
