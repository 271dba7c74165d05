// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// An auxiliary driver has a verdict only if its probe has taken a device.
//
// with a tree: run => clean
// with a tree: run --param error=12 => incomplete; its probe function
// with a tree: run --param error=12 --expect-error ENOMEM => clean
// with a tree: run --param error=19 => incomplete; its probe function
// with a tree: run --param part=other => incomplete; The driver
#include <linux/auxiliary_bus.h>
#include <linux/module.h>
#include <linux/slab.h>

static int error;
module_param(error, int, 0);
static char *part = "rdma";
module_param(part, charp, 0);

static struct device *parent;
static struct auxiliary_device *child;

static int probe(struct auxiliary_device *device,
		 const struct auxiliary_device_id *id)
{
	WARN_ON(device != child || id->driver_data != 7);
	return -error;
}

static struct auxiliary_driver driver = {
	.id_table =
		(struct auxiliary_device_id[]){ { "auxiliary.rdma", 7 }, {} },
	.probe = probe,
};

static void release(struct device *device)
{
	kfree(to_auxiliary_dev(device));
}

static int __init start(void)
{
	parent = root_device_register("parent");
	child = kzalloc(sizeof(*child), GFP_KERNEL);
	child->name = part;
	child->dev.parent = parent;
	child->dev.release = release;
	WARN_ON(auxiliary_device_init(child) || auxiliary_device_add(child));
	return auxiliary_driver_register(&driver);
}
module_init(start);

static void __exit stop(void)
{
	auxiliary_driver_unregister(&driver);
	auxiliary_device_delete(child);
	auxiliary_device_uninit(child);
	root_device_unregister(parent);
}
module_exit(stop);

MODULE_LICENSE("Dual BSD/GPL");
