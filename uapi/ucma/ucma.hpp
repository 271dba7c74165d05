// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "uapi/services.hpp"

/// rdma_ucm: rdma_cm for processes, through /dev/infiniband/rdma_cm. It needs no starting.
namespace verbsim::uapi::ucma {

inline constexpr unsigned device_major = 10;
inline constexpr unsigned device_minor = 257;
inline constexpr unsigned abi_version = 4;

/// A file with one reference.
File* open();

}  // namespace verbsim::uapi::ucma
