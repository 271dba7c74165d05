// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

/// The built-in core's modules for processes: uverbs, ucma, nldev and sysfs. Call these from a task.
namespace verbsim::uapi {

/// They register with the kernel's services, and then serve the devices that are there and those that come.
void start();
/// Every file must have been closed.
void stop();

}  // namespace verbsim::uapi
