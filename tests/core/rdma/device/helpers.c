// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The small helpers that consumers and drivers use around the verbs. */
// expect: run --device roce => clean
#include <linux/inet.h>
#include <linux/module.h>
#include <linux/netdevice.h>
#include <linux/unaligned.h>
#include <rdma/ib_user_verbs.h>
#include <rdma/ib_verbs.h>
#include <rdma/rdma_netlink.h>

static union {
	struct sockaddr_storage storage;
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
} parsed;

static int parse(int family, const char *host, const char *service)
{
	memset(&parsed, 0, sizeof(parsed));
	return inet_pton_with_scope(&init_net, family, host, service,
				    &parsed.storage);
}

static void addresses(void)
{
	struct net_device *eth1 = dev_get_by_name(&init_net, "eth1");

	WARN_ON(parse(AF_UNSPEC, "192.0.2.1\n", "4420") ||
		inet_addr_is_any(&parsed.any));
	WARN_ON(parsed.v4.sin_addr.s_addr != htonl(0xc0000201) ||
		parsed.v4.sin_port != htons(4420));
	WARN_ON(parse(AF_INET, "0.0.0.0", NULL) ||
		!inet_addr_is_any(&parsed.any));
	WARN_ON(parse(AF_UNSPEC, "::", NULL) || !inet_addr_is_any(&parsed.any));
	WARN_ON(parse(AF_INET6, "fe80::1%eth1", "1") ||
		parsed.v6.sin6_scope_id != eth1->ifindex);
	WARN_ON(parse(AF_INET6, "fe80::1%9", "1") ||
		parsed.v6.sin6_scope_id != 9);
	WARN_ON(parse(AF_INET6, "2001:db8::1%9", "1") ||
		parsed.v6.sin6_scope_id);
	WARN_ON(parse(AF_INET6, "fe80::1%absent", "1") != -EINVAL);
	WARN_ON(parse(AF_INET6, "192.0.2.1", "1") != -EINVAL);
	WARN_ON(parse(AF_INET, "::1", "1") != -EINVAL);
	WARN_ON(parse(AF_INET, "192.0.2.1", "65536") != -EINVAL);
	dev_put(eth1);
}

static void bytes(void)
{
	char *copy = kstrndup("abcdef", 4, GFP_KERNEL);

	WARN_ON(strcmp(copy, "abcd") || kstrndup(NULL, 4, GFP_KERNEL));
	WARN_ON(get_unaligned_le24(copy) != 0x636261 ||
		get_unaligned_be24(copy) != 0x616263);
	put_unaligned_le24(0x313233, copy);
	WARN_ON(strcmp(copy, "321d"));
	put_unaligned_be24(0x313233, copy);
	WARN_ON(strcmp(copy, "123d"));
	kfree(copy);
}

static int __init helpers_init(void)
{
	struct ib_device *device =
		ib_device_get_by_name("roce0", RDMA_DRIVER_UNKNOWN);

	WARN_ON(ibdev_to_node(device) != NUMA_NO_NODE ||
		ib_dma_pci_p2p_dma_supported(device));
	WARN_ON(!(device->uverbs_cmd_mask &
		  BIT_ULL(IB_USER_VERBS_CMD_CREATE_QP)));
	WARN_ON(device->uverbs_cmd_mask & BIT_ULL(IB_USER_VERBS_CMD_PEEK_CQ));
	ib_device_put(device);
	addresses();
	bytes();
	return 0;
}

module_init(helpers_init);
MODULE_ALIAS_RDMA_LINK("helpers");
MODULE_DESCRIPTION("Helpers around the verbs");
MODULE_LICENSE("Dual BSD/GPL");
