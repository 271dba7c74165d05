// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "sim/setup/iwpmd_mode.hpp"

/// A simulated iwpmd: a process with a netlink socket, which speaks the real protocol to the kernel. It serves every
/// address of the machine, so the exchange between two hosts' daemons is a look-up in its own table.
///
/// A machine has at most one. Call these from a task that may sleep, and from one task at a time.
namespace verbsim::sim {

/// Loads iw_cm, starts the daemon, and waits until it has introduced itself and taken over the kernel's mappings.
void start_iwpmd(IwpmdMode mode);
/// Kills it wherever it is. It says no goodbye, and forgets its mappings.
void stop_iwpmd();
/// Stops it, and starts it again in the same mode.
void restart_iwpmd();
bool iwpmd_is_running();

/// The first port that the daemon maps to.
inline constexpr std::uint16_t first_mapped_port = 61000;

}  // namespace verbsim::sim
