/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* Interfaces that a module makes, as an Ethernet driver does. */

#include "netdev.h"

#ifdef __cplusplus
extern "C" {
#endif

struct sk_buff;

typedef enum netdev_tx {
	NETDEV_TX_OK = 0,
	NETDEV_TX_BUSY = 0x10,
} netdev_tx_t;

/* The machine has no traffic but RDMA's, so the last two are never called. */
struct net_device_ops {
	int (*ndo_init)(struct net_device *dev);
	void (*ndo_uninit)(struct net_device *dev);
	int (*ndo_open)(struct net_device *dev);
	int (*ndo_stop)(struct net_device *dev);
	int (*ndo_set_mac_address)(struct net_device *dev, void *address);
	int (*ndo_validate_addr)(struct net_device *dev);
	int (*ndo_change_mtu)(struct net_device *dev, int mtu);
	netdev_tx_t (*ndo_start_xmit)(struct sk_buff *skb,
				      struct net_device *dev);
	void (*ndo_tx_timeout)(struct net_device *dev, unsigned int queue);
};

struct net_device *alloc_etherdev(int private_size);
struct net_device *devm_alloc_etherdev(struct device *parent, int private_size);
void free_netdev(struct net_device *dev);
void *netdev_priv(const struct net_device *dev);
/* Takes RTNL. */
int register_netdev(struct net_device *dev);
int devm_register_netdev(struct device *parent, struct net_device *dev);

void eth_hw_addr_set(struct net_device *dev, const u8 *address);
int eth_mac_addr(struct net_device *dev, void *address);
int eth_validate_addr(struct net_device *dev);
void netif_start_queue(struct net_device *dev);
void netif_stop_queue(struct net_device *dev);
bool netif_queue_stopped(const struct net_device *dev);

#ifdef __cplusplus
}
#endif
