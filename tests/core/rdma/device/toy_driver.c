// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* For --device: registers a device as it loads, or offers a link type, or does neither. */
#include "toy.h"

static char *way = "init";
module_param(way, charp, 0);

static int toy_newlink(const char *name, struct net_device *ndev)
{
	struct ib_device *device = toy_alloc(ndev);
	int error = ib_register_device(device, name, NULL);

	if (error)
		ib_dealloc_device(device);
	return error;
}

static struct rdma_link_ops toy_link = { .type = "toy",
					 .newlink = toy_newlink };

static int __init toy_init(void)
{
	if (!strcmp(way, "init"))
		toy_add("toy%d", "eth0");
	if (!strcmp(way, "link"))
		rdma_link_register(&toy_link);
	return 0;
}

static void __exit toy_exit(void)
{
	if (!strcmp(way, "link"))
		rdma_link_unregister(&toy_link);
	ib_unregister_driver(RDMA_DRIVER_SIW);
}

module_init(toy_init);
module_exit(toy_exit);
MODULE_LICENSE("GPL");
