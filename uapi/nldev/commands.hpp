// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "uapi/nldev/message.hpp"
#include "uapi/nldev/nldev.hpp"

/// nldev's handlers. They have the kernel's names, so that a report's stacks read like the kernel's.
namespace verbsim::uapi::nldev {

using kernel::NetlinkCallback;

struct Settings {
    LinkMaker link_maker = nullptr;
    std::atomic<bool> shares_namespaces = true;
    std::atomic<bool> privileged_qkey = false;
};

// devices.cpp
int nldev_get_doit(sk_buff* skb, nlmsghdr* header);
int nldev_get_dumpit(sk_buff* skb, NetlinkCallback* callback);
int nldev_set_doit(sk_buff* skb, nlmsghdr* header);
int nldev_port_get_doit(sk_buff* skb, nlmsghdr* header);
int nldev_port_get_dumpit(sk_buff* skb, NetlinkCallback* callback);
int nldev_newlink(sk_buff* skb, nlmsghdr* header);
int nldev_dellink(sk_buff* skb, nlmsghdr* header);
int nldev_newdev(sk_buff* skb, nlmsghdr* header);
int nldev_deldev(sk_buff* skb, nlmsghdr* header);
int nldev_get_chardev(sk_buff* skb, nlmsghdr* header);
int nldev_sys_get_doit(sk_buff* skb, nlmsghdr* header);
int nldev_set_sys_set_doit(sk_buff* skb, nlmsghdr* header);

// resources.cpp. The last two serve each kind of resource, and STAT_GET for MRs.
int nldev_res_get_doit(sk_buff* skb, nlmsghdr* header);
int nldev_res_get_dumpit(sk_buff* skb, NetlinkCallback* callback);
int res_get_common_doit(sk_buff* skb, nlmsghdr* header);
int res_get_common_dumpit(sk_buff* skb, NetlinkCallback* callback);

// statistics.cpp
int nldev_stat_get_doit(sk_buff* skb, nlmsghdr* header);
int nldev_stat_get_dumpit(sk_buff* skb, NetlinkCallback* callback);
int nldev_stat_get_counter_status_doit(sk_buff* skb, nlmsghdr* header);
int nldev_stat_set_doit(sk_buff* skb, nlmsghdr* header);
int nldev_stat_del_doit(sk_buff* skb, nlmsghdr* header);

}  // namespace verbsim::uapi::nldev
