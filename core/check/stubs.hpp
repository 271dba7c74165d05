// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <cstdint>

/// What stands in for a function or variable that a Linux tree's code imports and that nothing supplies. It is an
/// address that can never be mapped, so calling or touching it stops the run, and the address gives its name.
namespace verbsim::check {

/// Call it before the snapshot. The name must last as long as the machine.
void* add_stub(const char* name);

/// Null if the address is in no stub.
const char* stub_at(std::uintptr_t address);

}  // namespace verbsim::check
