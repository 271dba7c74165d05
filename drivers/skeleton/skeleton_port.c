// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The port and its GIDs. It is the port of the adapter's Ethernet function,
 * whose interface is known by its permanent address.
 */
#include <linux/etherdevice.h>
#include <rdma/ib_addr.h>
#include <rdma/ib_cache.h>
#include <rdma/ib_mad.h>

#include "skeleton.h"

/* Does nothing unless the device is registered. */
void skeleton_dispatch(struct skeleton_dev *dev, enum ib_event_type type)
{
	struct ib_event event = {
		.device = &dev->ibdev,
		.element.port_num = SKELETON_PORT,
		.event = type,
	};

	if (ib_device_try_get(&dev->ibdev)) {
		ib_dispatch_event(&event);
		ib_device_put(&dev->ibdev);
	}
}

static int skeleton_query_port(struct ib_device *ibdev, u32 port_num,
			       struct ib_port_attr *attr)
{
	struct skeleton_dev *dev = to_skeleton_dev(ibdev);

	if (READ_ONCE(dev->port.active) && !skeleton_failed(dev)) {
		attr->state = IB_PORT_ACTIVE;
		attr->phys_state = IB_PORT_PHYS_STATE_LINK_UP;
	} else {
		attr->state = IB_PORT_DOWN;
		attr->phys_state = IB_PORT_PHYS_STATE_DISABLED;
	}
	attr->max_mtu = IB_MTU_4096;
	attr->active_mtu = max(READ_ONCE(dev->port.mtu), IB_MTU_256);
	attr->active_speed = IB_SPEED_EDR;
	attr->active_width = IB_WIDTH_4X;
	attr->port_cap_flags = IB_PORT_CM_SUP;
	attr->ip_gids = true;
	attr->gid_tbl_len = SKELETON_MAX_GID;
	attr->pkey_tbl_len = 1;
	attr->max_msg_sz = SZ_1G;
	attr->max_vl_num = 1;
	return 0;
}

static int skeleton_get_immutable(struct ib_device *ibdev, u32 port_num,
				  struct ib_port_immutable *immutable)
{
	immutable->core_cap_flags = RDMA_CORE_PORT_IBA_ROCE_UDP_ENCAP;
	immutable->gid_tbl_len = SKELETON_MAX_GID;
	immutable->pkey_tbl_len = 1;
	immutable->max_mad_size = IB_MGMT_MAD_SIZE;
	return 0;
}

static enum rdma_link_layer skeleton_link_layer(struct ib_device *ibdev,
						u32 port_num)
{
	return IB_LINK_LAYER_ETHERNET;
}

static int skeleton_query_pkey(struct ib_device *ibdev, u32 port_num, u16 index,
			       u16 *pkey)
{
	if (index)
		return -EINVAL;

	*pkey = IB_DEFAULT_PKEY_FULL;
	return 0;
}

static int skeleton_add_gid(const struct ib_gid_attr *attr, void **context)
{
	struct skeleton_cmd cmd = { .opcode = SKELETON_CMD_ADD_GID };
	u16 vlan_id;
	int err;

	err = rdma_read_gid_l2_fields(attr, &vlan_id, cmd.gid.smac);
	if (err)
		return err;
	if (vlan_id < VLAN_N_VID)
		return -EOPNOTSUPP;

	cmd.object = cpu_to_le32(attr->index);
	memcpy(cmd.gid.gid, attr->gid.raw, sizeof(cmd.gid.gid));
	return skeleton_cmd_run(to_skeleton_dev(attr->device), &cmd);
}

static int skeleton_del_gid(const struct ib_gid_attr *attr, void **context)
{
	struct skeleton_cmd cmd = { .opcode = SKELETON_CMD_DEL_GID };

	cmd.object = cpu_to_le32(attr->index);
	return skeleton_cmd_run(to_skeleton_dev(attr->device), &cmd);
}

static const struct ib_device_ops skeleton_port_ops = {
	.add_gid = skeleton_add_gid,
	.del_gid = skeleton_del_gid,
	.get_link_layer = skeleton_link_layer,
	.get_port_immutable = skeleton_get_immutable,
	.query_pkey = skeleton_query_pkey,
	.query_port = skeleton_query_port,
};

static void skeleton_set_active(struct skeleton_dev *dev, bool active)
{
	if (dev->port.active == active)
		return;

	WRITE_ONCE(dev->port.active, active);
	skeleton_dispatch(dev,
			  active ? IB_EVENT_PORT_ACTIVE : IB_EVENT_PORT_ERR);
}

static int skeleton_netdev_event(struct notifier_block *notifier,
				 unsigned long event, void *info)
{
	struct net_device *netdev = netdev_notifier_info_to_dev(info);
	struct skeleton_port *port;
	struct skeleton_dev *dev;
	bool up;
	int err;

	dev = container_of(notifier, struct skeleton_dev, port.notifier);
	port = &dev->port;

	if (event == NETDEV_REGISTER && !port->netdev &&
	    ether_addr_equal_unaligned(netdev->perm_addr, port->mac)) {
		err = ib_device_set_netdev(&dev->ibdev, netdev, SKELETON_PORT);
		if (err)
			return notifier_from_errno(err);
		port->netdev = netdev;
	}
	if (netdev != port->netdev)
		return NOTIFY_DONE;

	if (event == NETDEV_UNREGISTER) {
		skeleton_set_active(dev, false);
		ib_device_set_netdev(&dev->ibdev, NULL, SKELETON_PORT);
		port->netdev = NULL;
	} else {
		WRITE_ONCE(port->mtu, iboe_get_mtu(netdev->mtu));
		up = netif_running(netdev) && netif_carrier_ok(netdev);
		skeleton_set_active(dev, up);
	}
	return NOTIFY_OK;
}

int skeleton_port_init(struct skeleton_dev *dev)
{
	struct skeleton_port *port = &dev->port;
	__le32 mac[2];

	mac[0] = cpu_to_le32(readl(dev->regs + SKELETON_REG_MAC_LOW));
	mac[1] = cpu_to_le32(readl(dev->regs + SKELETON_REG_MAC_HIGH));
	memcpy(port->mac, mac, sizeof(port->mac));
	if (!is_valid_ether_addr(port->mac))
		return -ENODEV;

	ib_set_device_ops(&dev->ibdev, &skeleton_port_ops);

	/* This replays the registration of the interfaces that exist. */
	port->notifier.notifier_call = skeleton_netdev_event;
	return register_netdevice_notifier(&port->notifier);
}

void skeleton_port_cleanup(struct skeleton_dev *dev)
{
	/* And this replays their removal, which lets go of ours. */
	unregister_netdevice_notifier(&dev->port.notifier);
}
