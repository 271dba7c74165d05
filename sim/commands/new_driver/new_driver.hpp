// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <string>
#include <vector>

namespace verbsim::sim {

/// `verbsim new`: writes drivers/skeleton to the new folder ./`name`, as a driver of that name, and gives the paths of
/// its files. Throws InputError, and then has left nothing behind.
std::vector<std::string> write_new_driver(const std::string& name);

/// What to tell the user afterwards. `program` is how they call verbsim.
std::string new_driver_advice(const std::string& name, const std::string& program);

}  // namespace verbsim::sim
