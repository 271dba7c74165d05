// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// A client is tested only if it is given a device, and may not outlive its module.
//
// with a tree: run --device rxe => clean; given rxe0
// with a tree: run => incomplete; The RDMA client second never met a device
// with a tree: run --device rxe --param unplugs=1 => incomplete; The RDMA client second never met a device
// with a tree: run --param registers=0 => clean
// with a tree: run --device rxe --param bug=1 => use-after-free; a registered RDMA client
#include <rdma/ib_verbs.h>
#include <verbsim/devices.h>

static bool registers = true, unplugs, bug;
module_param(registers, bool, 0);
module_param(unplugs, bool, 0);
module_param(bug, bool, 0);

static struct ib_device *known;

static int remember(struct ib_device *device)
{
	pr_info("given %s\n", device->name);
	known = device;
	return 0;
}

static struct ib_client first = { .name = "first", .add = remember };
static struct ib_client second = { .name = "second" };

static int __init start(void)
{
	if (!registers)
		return 0;
	WARN_ON(ib_register_client(&first));
	WARN_ON(unplugs && verbsim_unplug(known));
	return ib_register_client(&second);
}
module_init(start);

static void __exit stop(void)
{
	if (registers && !bug)
		ib_unregister_client(&second);
	if (registers)
		ib_unregister_client(&first);
}
module_exit(stop);

MODULE_LICENSE("Dual BSD/GPL");
