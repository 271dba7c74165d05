// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What `ip addr` and `rdma dev` would show. */
#include <linux/inetdevice.h>
#include <linux/rtnetlink.h>
#include <net/addrconf.h>

#include "../../abi/core.h"
#include "drivers/base/base.h"
#include "drivers/infiniband/core/uverbs.h"
#include "glue.h"

static void describe_interface(struct net_device *dev,
			       struct verbsim_interface *entry)
{
	struct in_device *v4 = __in_dev_get_rtnl(dev);
	struct inet6_dev *v6 = __in6_dev_get(dev);
	const struct in_ifaddr *address;
	const struct inet6_ifaddr *other;

	strscpy(entry->name, dev->name, sizeof(entry->name));
	entry->index = dev->ifindex;
	entry->mtu = dev->mtu;
	entry->flags = dev->flags;
	if (netif_running(dev))
		entry->flags |= (netif_oper_up(dev) ? IFF_RUNNING : 0) |
				(netif_carrier_ok(dev) ? IFF_LOWER_UP : 0);
	memcpy(entry->mac, dev->dev_addr, sizeof(entry->mac));
	if (v4) {
		in_dev_for_each_ifa_rtnl(address, v4)
		{
			if (entry->address_count == VERBSIM_MOST_ADDRESSES)
				break;
			entry->addresses[entry->address_count] =
				address->ifa_local;
			entry->masks[entry->address_count++] =
				address->ifa_mask;
		}
	}
	if (v6) {
		read_lock_bh(&v6->lock);
		list_for_each_entry(other, &v6->addr_list, if_list) {
			if (other->scope == IFA_LINK)
				memcpy(entry->link_local, &other->addr,
				       sizeof(entry->link_local));
		}
		read_unlock_bh(&v6->lock);
	}
}

int list_interfaces(struct verbsim_interface *interfaces, int room)
{
	struct net_device *dev;
	int count = 0;

	rtnl_lock();
	for_each_netdev(&init_net, dev)
	{
		if (count < room && dev->type == ARPHRD_ETHER)
			describe_interface(dev, &interfaces[count++]);
	}
	rtnl_unlock();
	return count;
}

/* ib_core is a module, so its devices are found through the driver core. */
#define for_each_device_of(dev, class_name)                       \
	list_for_each_entry(dev, &devices_kset->list, kobj.entry) \
		if (dev->class && !strcmp(dev->class->name, class_name))

static void describe_device(struct ib_device *device,
			    struct verbsim_device *entry)
{
	const struct ib_port_data *port =
		&device->port_data[rdma_start_port(device)];
	const struct net_device *interface = rcu_dereference(port->netdev);
	const struct in_device *v4 =
		interface ? __in_dev_get_rcu(interface) : NULL;
	const struct in_ifaddr *address =
		v4 ? rcu_dereference(v4->ifa_list) : NULL;
	struct device *dev;

	strscpy(entry->name, dev_name(&device->dev), sizeof(entry->name));
	entry->driver_id = device->ops.driver_id;
	entry->address = address ? address->ifa_local : 0;
	entry->is_roce = rdma_protocol_roce(device, rdma_start_port(device));
	entry->disassociates = !!device->ops.disassociate_ucontext;
	for_each_device_of(dev, "infiniband_verbs")
	{
		if (rcu_access_pointer(
			    container_of(dev, struct ib_uverbs_device, dev)
				    ->ib_dev) == device)
			snprintf(entry->node, sizeof(entry->node),
				 "/dev/infiniband/%s", dev_name(dev));
	}
}

int list_devices(struct verbsim_device *devices, int room)
{
	struct device *dev;
	int count = 0;

	rcu_read_lock();
	spin_lock(&devices_kset->list_lock);
	for_each_device_of(dev, "infiniband")
	{
		struct ib_core_device *own =
			container_of(dev, struct ib_core_device, dev);

		if (count < room && own == &own->owner->coredev &&
		    refcount_read(&own->owner->refcount))
			describe_device(own->owner, &devices[count++]);
	}
	spin_unlock(&devices_kset->list_lock);
	rcu_read_unlock();
	return count;
}
