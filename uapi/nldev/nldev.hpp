// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

struct net_device;

/// nldev: the NETLINK_RDMA client that `rdma` and libibverbs ask about devices, resources and counters.
namespace verbsim::uapi::nldev {

void start();
void stop();

/// Stands for the modules that Linux would load for `rdma link add`: it is asked for a link type that no driver has
/// registered, and gives 0 or a negative errno, which is -EINVAL for a type that it does not know either.
using LinkMaker = int (*)(const char* type, const char* name, net_device& interface);
void set_link_maker(LinkMaker maker);

/// `rdma system set privileged-qkey on`: anyone may use a controlled Q_Key.
bool qkeys_are_for_everyone();

}  // namespace verbsim::uapi::nldev
