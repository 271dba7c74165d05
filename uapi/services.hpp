// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "core/kernel/fs/nodes.hpp"
#include "core/kernel/fs/process.hpp"
#include "core/kernel/fs/socket.hpp"
#include "core/kernel/fs/user_copy.hpp"

/// The kernel's services, which everything at the user boundary is written in.
namespace verbsim::uapi {

// NOLINTBEGIN(misc-unused-using-decls)
using kernel::attribute_bytes;
using kernel::current_process;
using kernel::deliver;
using kernel::fetch;
using kernel::File;
using kernel::Process;
using kernel::Readiness;
using kernel::Socket;
using kernel::UserAddress;
// NOLINTEND(misc-unused-using-decls)

}  // namespace verbsim::uapi
