// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "core/abi/types.h"

/// The kernel's half of the iWARP port mapper: iw_cm's netlink client, which talks to the iwpmd daemon.
namespace verbsim::rdma {

/// What the kernel knows of the daemon.
struct IwpmDaemon {
    enum class Registration : u8 { none, incomplete, valid };

    /// Its netlink port; -1 while there is none.
    int port = -1;
    u16 abi_version = 3;
    Registration registration = Registration::none;
    /// The sequence number of its last message, which the kernel's requests echo.
    u32 echo_sequence = 0;

    friend bool operator==(const IwpmDaemon&, const IwpmDaemon&) = default;
};

/// What loading and unloading iw_cm do to its netlink client.
void iw_cm_init();
void iw_cm_cleanup();

IwpmDaemon iwpm_daemon();

}  // namespace verbsim::rdma
