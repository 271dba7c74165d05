// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// expect: run --device roce --device iwarp --device strict:mlx5_0 --param names=roce0@eth0,iwarp0@eth1,mlx5_0@eth2, => clean
// expect: run --device roce --engine threaded --param names=roce0@eth0, => clean
// expect: run --device ../../core/rdma/device/toy_driver.c:mine --device roce --param names=roce0@eth1,mine@eth0, => clean
// expect: run --device ../../core/rdma/device/toy_driver.c --device ../../core/rdma/device/toy_driver.c:b --param way=link --param names=toy0@eth0,b@eth1, => clean
// expect: run --device ../../core/rdma/device/toy_driver.c --param way=none => warning
// expect: run --device roce --param bug=keep-pd => leak
// expect: run --device roce --param bug=keep-reference => leak
// expect: explore --schedules 500 --jobs 1 --device roce --param unplug=1 => clean
// expect: explore --schedules 200 --jobs 1 --device ../../core/rdma/device/toy_driver.c --param unplug=1 => clean
// expect: explore --schedules 200 --jobs 1 --device ../../core/rdma/device/toy_driver.c --param way=link --param unplug=1 => clean
// expect: explore --schedules 300 --jobs 1 --device roce --param remove_interface=1 => clean
// expect: explore --schedules 2000 --jobs 1 --device roce --param unplug=1 --param bug=no-wait => use-after-free ...
/* A client that keeps its first device busy from a work item, while another thread may unplug that device. */
#include <linux/module.h>
#include <rdma/ib_verbs.h>
#include <verbsim/devices.h>

#include "../../core/actors.h"

static char *names, *bug = "";
static bool unplug, remove_interface;
module_param(remove_interface, bool, 0);
module_param(names, charp, 0);
module_param(bug, charp, 0);
module_param(unplug, bool, 0);
#define BUG_IS(name) (!strcmp(bug, name))

static struct ib_device *first;
static char seen[128];
static atomic_t removed, unplugged;

static void load(struct work_struct *work)
{
	for (int i = 0; i < 2; i++) {
		struct ib_pd *pd = ib_alloc_pd(first, 0);

		if (!WARN_ON(IS_ERR(pd)) && !BUG_IS("keep-pd"))
			ib_dealloc_pd(pd);
	}
}

static DECLARE_WORK(load_work, load);

static int add(struct ib_device *device)
{
	struct net_device *ndev = ib_device_get_netdev(device, 1);

	sprintf(seen + strlen(seen), "%s@%s,", device->name, ndev->name);
	dev_put(ndev);
	if (!first) {
		first = device;
		schedule_work(&load_work);
	}
	return 0;
}

static void remove(struct ib_device *device, void *data)
{
	if (!BUG_IS("no-wait"))
		flush_work(&load_work);
	atomic_inc(&removed);
}

static struct ib_client client = { "consumer", add, remove };

static void pull(void)
{
	int error = verbsim_unplug(first);

	WARN_ON(error ? error != -ENODEV : atomic_read(&removed) != 1);
	atomic_add(!error, &unplugged);
}

static int __init test_init(void)
{
	WARN_ON(ib_register_client(&client));
	WARN(names && strcmp(names, seen), "the devices are %s", seen);
	if (BUG_IS("keep-reference"))
		WARN_ON(!ib_device_try_get(first));
	if (remove_interface) {
		unregister_netdev(__dev_get_by_name(&init_net, "eth0"));
		WARN_ON(atomic_read(&removed) != 1 ||
			verbsim_unplug(first) != -ENODEV);
	}
	if (unplug) {
		run_together(pull, pull);
		WARN_ON(atomic_read(&unplugged) != 1);
	}
	return 0;
}

static void __exit test_exit(void)
{
	ib_unregister_client(&client);
	flush_work(&load_work);
}

module_init(test_init);
module_exit(test_exit);
MODULE_LICENSE("GPL");
