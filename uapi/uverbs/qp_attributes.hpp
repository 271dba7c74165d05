// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "uapi/uverbs/command.hpp"

/// The handlers of the commands that read and change a QP's attributes.
namespace verbsim::uapi::uverbs {

int query_qp(Command& command);
int modify_qp(Command& command);
int ex_modify_qp(Command& command);

}  // namespace verbsim::uapi::uverbs
