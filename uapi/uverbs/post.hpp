// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "uapi/uverbs/command.hpp"

/// The handlers of the commands that post work requests.
namespace verbsim::uapi::uverbs {

/// With no request, it is the doorbell of a queue that the process has filled itself.
int post_sends(Command& command);
int post_receives(Command& command);
int post_srq_receives(Command& command);

}  // namespace verbsim::uapi::uverbs
