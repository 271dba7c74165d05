// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <initializer_list>

#include "core/base/descriptor.hpp"

namespace verbsim::uapi::bridge {

/// Puts the calling process, and all that it starts, under the seccomp filter that hands the simulator each system call
/// that may concern it. The filter's listener, or the reason why there is none, is sent over each of `sockets`.
bool install_filter(std::initializer_list<int> sockets);
/// The other end of that. Throws InputError.
Descriptor receive_filter(int socket);

}  // namespace verbsim::uapi::bridge
