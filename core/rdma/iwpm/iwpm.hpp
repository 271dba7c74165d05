// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <array>

#include "core/abi/inet.h"
#include "core/base/fixes.hpp"

/// The kernel's half of the iWARP port mapper: iw_cm's netlink client, which talks to the iwpmd daemon.
///
/// Functions that have the kernel's names are not inlined, so that a report's stacks read like the kernel's.
namespace verbsim::rdma {

/// What the kernel knows of the daemon.
struct IwpmDaemon {
    enum class Registration : u8 { none, incomplete, valid };

    static constexpr int unknown_port = -1;
    /// Nobody listened when the kernel asked. It asks no more until a daemon speaks first.
    static constexpr int absent_port = -2;

    /// Its netlink port.
    int port = unknown_port;
    u16 abi_version = 3;
    Registration registration = Registration::none;
    /// The sequence number of its last message, which the kernel's requests echo.
    u32 echo_sequence = 0;

    friend bool operator==(const IwpmDaemon&, const IwpmDaemon&) = default;
};

/// The daemon's error codes. A request that it refuses returns one, as a positive number.
enum IwpmError : u16 {
    IWPM_INVALID_NLMSG_ERR = 10,
    IWPM_CREATE_MAPPING_ERR,
    IWPM_DUPLICATE_MAPPING_ERR,
    IWPM_UNKNOWN_MAPPING_ERR,
    IWPM_CLIENT_DEV_INFO_ERR,
    IWPM_USER_LIB_INFO_ERR,
    IWPM_REMOTE_QUERY_REJECT,
};

/// What the daemon must call itself.
inline constexpr std::array<char, 32> iwpm_library_name{"iWarpPortMapperUser"};

/// Padded with zeroes, as they are sent.
struct IwpmNames {
    std::array<char, 32> device{};
    std::array<char, 16> interface {};
};

/// A question, and the place for its answer.
struct IwpmAddresses {
    /// The one flag: each port is to be mapped to itself.
    static constexpr u32 no_port_map = 1;

    sockaddr_storage local{};
    sockaddr_storage mapped_local{};
    sockaddr_storage remote{};
    sockaddr_storage mapped_remote{};
    u32 flags = 0;
};

/// Loads iw_cm, unless it is loaded. Only then does anything answer a daemon.
void iw_cm_init();
/// Unloads it. Every id must be gone.
void iw_cm_cleanup();

/// For commands that judge a driver or a program: repairs the defects in iwpm's own bookkeeping, which neither of
/// them can cause or avoid.
void apply_iwpm_bookkeeping_fixes(Fixes& fixes);

IwpmDaemon iwpm_daemon();
bool iwpm_valid_pid();

// Requests. Each gives 0, a negative errno or an IwpmError. All but the last wait up to ten seconds for the answer.

int iwpm_register_pid(const IwpmNames& names);
int iwpm_add_mapping(IwpmAddresses& addresses);
int iwpm_add_and_query_mapping(IwpmAddresses& addresses);
int iwpm_remove_mapping(const sockaddr_storage& local);

// The kernel's own record of the mappings, which it replays to a daemon that has started afresh.

int iwpm_create_mapinfo(const sockaddr_storage& local, const sockaddr_storage& mapped, u32 flags);
int iwpm_remove_mapinfo(const sockaddr_storage& local, const sockaddr_storage& mapped);
/// Takes what the daemon has said of a peer that is about to connect: its address before mapping. 0, or -EINVAL.
int iwpm_get_remote_info(const sockaddr_storage& mapped_local, const sockaddr_storage& mapped_remote,
                         sockaddr_storage& remote);

/// Whether two IPv4 or two IPv6 addresses have the same host and port.
bool same_endpoint(const sockaddr_storage& one, const sockaddr_storage& other);
bool is_wildcard(const sockaddr_storage& address);

}  // namespace verbsim::rdma
