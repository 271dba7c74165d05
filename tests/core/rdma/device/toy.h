/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* A driver with ports, GIDs and PDs. It refuses every other object. */

#include <linux/module.h>
#include <rdma/ib_cache.h>
#include <rdma/ib_verbs.h>

struct toy {
	struct ib_device ibdev;
	atomic_t gids;
	/* The driver's state for its objects, which goes when the device does. */
	int *resources;
};

struct toy_pd {
	struct ib_pd pd;
};

static u32 toy_protocol = RDMA_CORE_PORT_IBA_ROCE_UDP_ENCAP;
static enum ib_port_state toy_state = IB_PORT_ACTIVE;
static u16 toy_pkeys[3] = { 0x7fff, 0xffff, 0x0001 };

#define to_toy(device) container_of(device, struct toy, ibdev)

static int toy_query_device(struct ib_device *device,
			    struct ib_device_attr *attr, struct ib_udata *udata)
{
	attr->max_pd = 77;
	attr->kernel_cap_flags = IBK_LOCAL_DMA_LKEY;
	return 0;
}

static int toy_query_port(struct ib_device *device, u32 port,
			  struct ib_port_attr *attr)
{
	if (!rdma_protocol_iwarp(device, port))
		attr->state = READ_ONCE(toy_state);
	attr->gid_tbl_len = rdma_protocol_roce(device, port) ? 4 : 1;
	attr->pkey_tbl_len = ARRAY_SIZE(toy_pkeys);
	return 0;
}

static int toy_immutable(struct ib_device *device, u32 port,
			 struct ib_port_immutable *immutable)
{
	immutable->core_cap_flags = toy_protocol;
	immutable->gid_tbl_len = 4;
	immutable->pkey_tbl_len = ARRAY_SIZE(toy_pkeys);
	return 0;
}

static int toy_query_pkey(struct ib_device *device, u32 port, u16 index,
			  u16 *pkey)
{
	*pkey = READ_ONCE(toy_pkeys[index]);
	return 0;
}

static int toy_query_gid(struct ib_device *device, u32 port, int index,
			 union ib_gid *gid)
{
	memset(gid, 0x42, sizeof(*gid));
	return 0;
}

static int toy_add_gid(const struct ib_gid_attr *attr, void **context)
{
	atomic_inc(&to_toy(attr->device)->gids);
	*context = attr->device;
	return 0;
}

static int toy_del_gid(const struct ib_gid_attr *attr, void **context)
{
	WARN_ON(*context != attr->device || !attr->ndev);
	atomic_dec(&to_toy(attr->device)->gids);
	return 0;
}

static int toy_touch_pd(struct ib_pd *pd, struct ib_udata *udata)
{
	return READ_ONCE(*to_toy(pd->device)->resources);
}

static void toy_dealloc(struct ib_device *device)
{
	WARN_ON(atomic_read(&to_toy(device)->gids));
	kfree(to_toy(device)->resources);
}

static long toy_refuse(void)
{
	return -EOPNOTSUPP;
}

static const struct ib_device_ops toy_port_ops = {
	.owner = THIS_MODULE,
	.driver_id = RDMA_DRIVER_SIW,
	.query_device = toy_query_device,
	.query_port = toy_query_port,
	.get_port_immutable = toy_immutable,
	.query_pkey = toy_query_pkey,
	.query_gid = toy_query_gid,
	.add_gid = toy_add_gid,
	.del_gid = toy_del_gid,
	.dealloc_driver = toy_dealloc,
};

static const struct ib_device_ops toy_verbs_ops = {
	.alloc_pd = toy_touch_pd,
	.dealloc_pd = toy_touch_pd,
	.get_dma_mr = (void *)toy_refuse,
	.reg_user_mr = (void *)toy_refuse,
	.dereg_mr = (void *)toy_refuse,
	.create_cq = (void *)toy_refuse,
	.destroy_cq = (void *)toy_refuse,
	.poll_cq = (void *)toy_refuse,
	.req_notify_cq = (void *)toy_refuse,
	.create_qp = (void *)toy_refuse,
	.modify_qp = (void *)toy_refuse,
	.destroy_qp = (void *)toy_refuse,
	.post_send = (void *)toy_refuse,
	.post_recv = (void *)toy_refuse,
	INIT_RDMA_OBJ_SIZE(ib_pd, toy_pd, pd),
};

static inline struct ib_device *toy_alloc(struct net_device *ndev)
{
	struct toy *toy = ib_alloc_device(toy, ibdev);

	toy->resources = kzalloc(sizeof(int), GFP_KERNEL);
	toy->ibdev.node_type = toy_protocol == RDMA_CORE_PORT_IWARP ?
				       RDMA_NODE_RNIC :
				       RDMA_NODE_IB_CA;
	toy->ibdev.phys_port_cnt = 1;
	ib_set_device_ops(&toy->ibdev, &toy_port_ops);
	ib_set_device_ops(&toy->ibdev, &toy_verbs_ops);
	WARN_ON(ib_device_set_netdev(&toy->ibdev, ndev, 1));
	return &toy->ibdev;
}

static inline struct ib_device *toy_add(const char *name, const char *interface)
{
	struct net_device *ndev = dev_get_by_name(&init_net, interface);
	struct ib_device *device = toy_alloc(ndev);

	dev_put(ndev);
	WARN_ON(ib_register_device(device, name, NULL));
	return device;
}
