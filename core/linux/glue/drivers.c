// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The RDMA devices and link types of ib_core, which is loaded after this image and so is reached by its symbols. */
#include <linux/workqueue.h>
#include <rdma/ib_verbs.h>
#include <rdma/rdma_netlink.h>
#include <verbsim/devices.h>

#include "../../abi/drivers.h"
#include "cards.h"

static struct xarray *devices;
static struct rw_semaphore *devices_rwsem, *link_ops_rwsem;
static struct list_head *link_ops;
static struct workqueue_struct **gid_cache_wq;
static int (*ib_device_rename)(struct ib_device *device, const char *name);

static void for_each_device(void (*visit)(const struct verbsim_registered *,
					  void *),
			    void *context)
{
	/* DEVICE_REGISTERED, in device.c. */
	const xa_mark_t registered = XA_MARK_1;
	struct ib_device *device;
	unsigned long index;

	down_read(devices_rwsem);
	xa_for_each_marked(devices, index, device, registered) {
		struct verbsim_registered one = {
			.device = device,
			.code = device->ops.query_device,
			.card = card_above(device->dma_device ?:
						   device->dev.parent),
			.is_link = !!device->ops.dealloc_driver,
		};

		strscpy(one.name, device->name, sizeof(one.name));
		visit(&one, context);
	}
	up_read(devices_rwsem);
}

static void for_each_link_type(void (*visit)(const struct verbsim_link_type *,
					     void *),
			       void *context)
{
	const struct rdma_link_ops *ops;

	down_read(link_ops_rwsem);
	list_for_each_entry(ops, link_ops, list)
		visit(&(struct verbsim_link_type){ ops->type, ops->newlink },
		      context);
	up_read(link_ops_rwsem);
}

static int add_link(const char *type, const char *name, unsigned int number)
{
	char own_name[IB_DEVICE_NAME_MAX];

	/* Linux takes no pattern from user space. */
	snprintf(own_name, sizeof(own_name), name, number);
	return add_rdma_link(number, type, own_name);
}

static int delete_link(const struct verbsim_registered *device)
{
	return delete_rdma_link(device->name);
}

static void find_by_name(const struct verbsim_registered *one, void *wanted)
{
	if (!strcmp(one->name, ((struct verbsim_registered *)wanted)->name))
		*(struct verbsim_registered *)wanted = *one;
}

int remove_rdma_device(const char *name)
{
	struct verbsim_registered found = { .card = -1 };

	strscpy(found.name, name, sizeof(found.name));
	for_each_device(find_by_name, &found);
	return found.card >= 0 ? verbsim_unplug(found.device) :
				 delete_rdma_link(name);
}

static int rename_device(void *device, const char *name)
{
	return ib_device_rename(device, name);
}

static void flush_gids(void)
{
	flush_workqueue(*gid_cache_wq);
}

static int __init find_ib_core(void)
{
	static const struct verbsim_driver_calls calls = {
		for_each_device, for_each_link_type,	add_link,   delete_link,
		rename_device,	 adopt_card_interfaces, flush_gids,
	};

#define FIND(symbol) (symbol = verbsim_module_symbol("ib_core", #symbol))
	if (!(FIND(devices) && FIND(devices_rwsem) && FIND(link_ops) &&
	      FIND(link_ops_rwsem) && FIND(gid_cache_wq) &&
	      FIND(ib_device_rename)))
		return -ENOENT;
	verbsim_register_driver_calls(&calls);
	return 0;
}
late_initcall(find_ib_core);
