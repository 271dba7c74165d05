/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* Network interfaces, their addresses, and the notifiers that tell of changes. */

#include "device.h"
#include "inet.h"
#include "notifier.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The host's headers may have made macros of these. */
#ifndef ETH_ALEN
enum { ETH_ALEN = 6 };
#endif
#ifndef IFNAMSIZ
enum { IFNAMSIZ = 16 };
#endif
#ifndef MAX_ADDR_LEN
enum { MAX_ADDR_LEN = 32 };
#endif

struct net_device_ops;
struct netlink_ext_ack;

/* A network namespace. A machine has one. */
struct net {
	int ifindex;
};

typedef struct {
	struct net *net;
} possible_net_t;

/* A tracked reference needs no state of its own: every reference is tracked. */
typedef struct {
	char unused;
} netdevice_tracker;

typedef u64 netdev_features_t;

enum netdev_state_t {
	__LINK_STATE_START,
	__LINK_STATE_PRESENT,
	__LINK_STATE_NOCARRIER,
};

enum netdev_reg_state {
	NETREG_UNINITIALIZED,
	NETREG_REGISTERED,
	NETREG_UNREGISTERING,
	NETREG_UNREGISTERED,
	NETREG_RELEASED,
	NETREG_DUMMY,
};

enum netdev_cmd {
	NETDEV_UP = 1,
	NETDEV_DOWN,
	NETDEV_REBOOT,
	NETDEV_CHANGE,
	NETDEV_REGISTER,
	NETDEV_UNREGISTER,
	NETDEV_CHANGEMTU,
	NETDEV_CHANGEADDR,
	NETDEV_PRE_CHANGEADDR,
	NETDEV_GOING_DOWN,
	NETDEV_CHANGENAME,
	NETDEV_FEAT_CHANGE,
	NETDEV_BONDING_FAILOVER,
	NETDEV_PRE_UP,
	NETDEV_PRE_TYPE_CHANGE,
	NETDEV_POST_TYPE_CHANGE,
	NETDEV_POST_INIT,
	NETDEV_PRE_UNINIT,
	NETDEV_RELEASE,
	NETDEV_NOTIFY_PEERS,
	NETDEV_JOIN,
	NETDEV_CHANGEUPPER,
	NETDEV_RESEND_IGMP,
	NETDEV_PRECHANGEMTU,
	NETDEV_CHANGEINFODATA,
	NETDEV_BONDING_INFO,
	NETDEV_PRECHANGEUPPER,
	NETDEV_CHANGELOWERSTATE,
};

/* One IPv4 address of an interface. */
struct in_ifaddr {
	struct in_ifaddr *ifa_next;
	struct in_device *ifa_dev;
	__be32 ifa_local;
	__be32 ifa_address;
	__be32 ifa_mask;
	unsigned char ifa_prefixlen;
	char ifa_label[IFNAMSIZ];
	struct rcu_head rcu_head;
};

/* RTNL guards changes to @ifa_list; RCU is enough to read it. */
struct in_device {
	struct net_device *dev;
	struct in_ifaddr *ifa_list;
};

/* RTNL guards changes to all of it. */
struct net_device {
	char name[IFNAMSIZ];
	int ifindex;
	/* Bits numbered by enum netdev_state_t. */
	unsigned long state;
	unsigned int flags;
	unsigned long priv_flags;
	netdev_features_t features;
	unsigned int mtu;
	unsigned int min_mtu;
	unsigned int max_mtu;
	unsigned short type;
	unsigned short hard_header_len;
	unsigned short needed_headroom;
	unsigned short needed_tailroom;
	unsigned short dev_id;
	unsigned short dev_port;
	unsigned char operstate;
	unsigned char addr_len;
	u8 reg_state;
	const unsigned char *dev_addr;
	unsigned char perm_addr[MAX_ADDR_LEN];
	unsigned char broadcast[MAX_ADDR_LEN];
	const struct net_device_ops *netdev_ops;
	int watchdog_timeo;
	struct in_device *ip_ptr;
	possible_net_t nd_net;
	struct device dev;
};

/* What a netdevice notifier is given. An inetaddr notifier gets an in_ifaddr. */
struct netdev_notifier_info {
	struct net_device *dev;
	struct netlink_ext_ack *extack;
};

/* The first two return a reference, for dev_put(). */
struct net_device *dev_get_by_name(struct net *net, const char *name);
struct net_device *dev_get_by_index(struct net *net, int ifindex);
struct net_device *__dev_get_by_name(struct net *net, const char *name);
struct net_device *__dev_get_by_index(struct net *net, int ifindex);
struct net_device *dev_get_by_name_rcu(struct net *net, const char *name);
struct net_device *dev_get_by_index_rcu(struct net *net, int ifindex);
struct net_device *dev_getbyhwaddr_rcu(struct net *net, unsigned short type,
				       const char *address);
struct net_device *first_net_device(struct net *net);
struct net_device *next_net_device(struct net_device *dev);
/* Both accept NULL. */
void dev_hold(struct net_device *dev);
void dev_put(struct net_device *dev);
int netdev_refcnt_read(const struct net_device *dev);

bool netif_running(const struct net_device *dev);
bool netif_carrier_ok(const struct net_device *dev);
/* Any context. Notifiers hear of it later, from a work item. */
void netif_carrier_on(struct net_device *dev);
void netif_carrier_off(struct net_device *dev);
unsigned int dev_get_flags(const struct net_device *dev);

/* These need RTNL. */
int dev_open(struct net_device *dev, struct netlink_ext_ack *extack);
void dev_close(struct net_device *dev);
int dev_set_mtu(struct net_device *dev, int mtu);
int dev_set_mac_address(struct net_device *dev, struct sockaddr *address,
			struct netlink_ext_ack *extack);

/* Takes RTNL, and waits for the references to go. */
void unregister_netdev(struct net_device *dev);

int dev_mc_add(struct net_device *dev, const unsigned char *address);
int dev_mc_del(struct net_device *dev, const unsigned char *address);

int register_netdevice_notifier(struct notifier_block *block);
int unregister_netdevice_notifier(struct notifier_block *block);
const char *netdev_cmd_to_name(enum netdev_cmd event);
int register_inetaddr_notifier(struct notifier_block *block);
int unregister_inetaddr_notifier(struct notifier_block *block);
/* The interface that has this address; with a reference if @hold. */
struct net_device *__ip_dev_find(struct net *net, __be32 address, bool hold);

#ifdef __cplusplus
}
#endif
