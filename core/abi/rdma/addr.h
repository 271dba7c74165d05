/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* From an IP address to an interface and a next hop. */

#include "../netdev.h"
#include "port.h"

#ifdef __cplusplus
extern "C" {
#endif

struct rdma_dev_addr {
	unsigned char src_dev_addr[MAX_ADDR_LEN];
	unsigned char dst_dev_addr[MAX_ADDR_LEN];
	unsigned char broadcast[MAX_ADDR_LEN];
	unsigned short dev_type;
	int bound_dev_if;
	enum rdma_transport_type transport;
	struct net *net;
	const struct ib_gid_attr *sgid_attr;
	enum rdma_network_type network;
	int hoplimit;
};

typedef void (*rdma_resolve_ip_callback)(int status, struct sockaddr *source,
					 struct rdma_dev_addr *link,
					 void *context);

/* 0 for a family that is not IPv4, IPv6 or InfiniBand. */
int rdma_addr_size(const struct sockaddr *address);
/* Fills in the local end of @link from the interface that has @address. */
int rdma_translate_ip(const struct sockaddr *address,
		      struct rdma_dev_addr *link);
/* After a result of 0, @callback runs once, on the ib_addr workqueue. */
int rdma_resolve_ip(struct sockaddr *source, const struct sockaddr *destination,
		    struct rdma_dev_addr *link, unsigned long timeout_ms,
		    rdma_resolve_ip_callback callback, bool resolve_by_gid_attr,
		    void *context);
/* Once this returns, the callback is not running and never will. */
void rdma_addr_cancel(struct rdma_dev_addr *link);

#ifdef __cplusplus
}
#endif
