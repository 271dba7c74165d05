// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// expect: run => clean
// expect: run --engine threaded => clean
// expect: run --param bug=dealloc-twice => double-free
// expect: run --param bug=keep-device => use-after-free, ...
// expect: run --param bug=keep-client => use-after-free
// expect: run --param bug=keep-pd => leak
// expect: run --param bug=keep-reference => deadlock
// expect: run --param bug=no-immutable => crash
// expect: run --param bug=no-ports => warning
// expect: run --param bug=use-after => use-after-free
// expect: run --param bug=lookup-in-add => recursive-locking(devices_rwsem), deadlock
// expect: run --param bug=lock-order => circular-locking ...
#include "toy.h"

static char *bug = "";
module_param(bug, charp, 0);
#define BUG_IS(name) (!strcmp(bug, name))

static DEFINE_MUTEX(consumer_lock);
static char trace[64];

static void note(char letter)
{
	trace[strlen(trace)] = letter;
}

static bool traced(const char *expected)
{
	bool same = !strcmp(trace, expected);

	memset(trace, 0, sizeof(trace));
	return same;
}

static struct ib_client first, second, refusing, plain;

static int first_add(struct ib_device *device)
{
	note('A');
	if (BUG_IS("lookup-in-add"))
		ib_device_get_by_name("toy0", RDMA_DRIVER_UNKNOWN);
	mutex_lock(&consumer_lock);
	WARN_ON(ib_get_client_data(device, &first));
	ib_set_client_data(device, &first, device);
	mutex_unlock(&consumer_lock);
	return 0;
}

static void first_remove(struct ib_device *device, void *data)
{
	note('a');
	WARN_ON(data != device || ib_get_client_data(device, &first) != device);
}

static int second_add(struct ib_device *device)
{
	note('B');
	return 0;
}

static void second_remove(struct ib_device *device, void *data)
{
	note('b');
}

static int refuse(struct ib_device *device)
{
	note('R');
	return -EOPNOTSUPP;
}

static struct ib_client first = { "first", first_add, first_remove };
static struct ib_client second = { "second", second_add, second_remove };
static struct ib_client refusing = { "refusing", refuse, second_remove };
static struct ib_client plain = { "plain", second_add, second_remove,
				  .no_kverbs_req = 1 };

static void names_and_clients(void)
{
	struct ib_device *zero = toy_add("toy%d", "eth0"), *one, *twin;

	WARN_ON(ib_register_client(&first) || ib_register_client(&refusing) ||
		ib_register_client(&second) || !traced("ARB"));
	one = toy_add("toy%d", "eth1");
	WARN_ON(!traced("ARB") || strcmp(one->name, "toy1") ||
		strcmp(dev_name(&zero->dev), "toy0"));
	WARN_ON(one->index != zero->index + 1 || one->attrs.max_pd != 77 ||
		!one->kverbs_provider);

	twin = toy_alloc(NULL);
	WARN_ON(ib_register_device(twin, "toy1", NULL) != -ENFILE ||
		!traced(""));
	ib_dealloc_device(twin);

	WARN_ON(ib_device_get_by_name("toy1", RDMA_DRIVER_RXE) ||
		ib_device_get_by_name("toy2", RDMA_DRIVER_UNKNOWN));
	WARN_ON(ib_device_get_by_name("toy0", RDMA_DRIVER_SIW) != zero);
	if (BUG_IS("keep-reference"))
		WARN_ON(!ib_device_try_get(zero));
	ib_unregister_device_and_put(zero);
	WARN_ON(!traced("ba"));
	if (BUG_IS("dealloc-twice"))
		ib_dealloc_device(zero);
	if (BUG_IS("use-after"))
		ib_get_client_data(zero, &first);

	if (BUG_IS("lock-order"))
		mutex_lock(&consumer_lock);
	WARN_ON(ib_device_get_by_name("toy0", RDMA_DRIVER_UNKNOWN));
	if (BUG_IS("lock-order"))
		mutex_unlock(&consumer_lock);

	zero = toy_add("toy%d", "eth0");
	WARN_ON(!traced("ARB") || strcmp(zero->name, "toy0") ||
		zero->index != one->index + 1);
	ib_unregister_client(&first);
	WARN_ON(!traced("aa") || ib_get_client_data(one, &first));
	ib_unregister_driver(RDMA_DRIVER_SIW);
	WARN_ON(!traced("bb"));
	ib_unregister_client(&second);
	if (!BUG_IS("keep-client"))
		ib_unregister_client(&refusing);
}

static int fail_to_enable(struct ib_device *device)
{
	return -EIO;
}

static void incomplete_drivers(void)
{
	static const struct ib_device_ops later = { .query_device =
							    (void *)toy_refuse,
						    .enable_driver =
							    fail_to_enable };
	struct ib_device *device = toy_alloc(NULL);

	WARN_ON(ib_register_client(&first) || ib_register_client(&plain));
	device->ops.post_recv = NULL;
	if (BUG_IS("no-immutable"))
		device->ops.get_port_immutable = NULL;
	WARN_ON(ib_register_device(device, "half", NULL) ||
		device->kverbs_provider);
	ib_unregister_client(&first);
	if (!BUG_IS("keep-device"))
		ib_unregister_device(device);
	ib_unregister_client(&plain);
	WARN_ON(!strstr(trace, "Bb") || strchr(trace, 'A'));

	device = toy_alloc(NULL);
	ib_set_device_ops(device, &later);
	WARN_ON(ib_register_device(device, "broken", NULL) != -EIO ||
		device->attrs.max_pd != 77);
	ib_dealloc_device(device);

	if (BUG_IS("no-ports")) {
		device = &ib_alloc_device(toy, ibdev)->ibdev;
		WARN_ON(ib_register_device(device, "empty", NULL) != -EINVAL);
		ib_dealloc_device(device);
	}
}

static void resources(void)
{
	struct ib_device *device = toy_add("toy%d", "eth0");
	struct ib_pd *one, *other;

	one = ib_alloc_pd(device, 0);
	other = ib_alloc_pd(device, 0);
	WARN_ON(rdma_restrack_count(device, RDMA_RESTRACK_PD, false) != 2 ||
		rdma_restrack_count(device, RDMA_RESTRACK_CQ, false));
	WARN_ON(strcmp(other->res.kern_name, KBUILD_MODNAME) ||
		!rdma_is_kernel_res(&other->res));
	WARN_ON(rdma_restrack_get_byid(device, RDMA_RESTRACK_PD, 1) !=
		&other->res);
	rdma_restrack_put(&other->res);
	ib_dealloc_pd(other);
	WARN_ON(PTR_ERR(rdma_restrack_get_byid(device, RDMA_RESTRACK_PD, 1)) !=
		-ENOENT);
	if (!BUG_IS("keep-pd"))
		ib_dealloc_pd(one);
	ib_unregister_device(device);
}

static int __init test_init(void)
{
	names_and_clients();
	incomplete_drivers();
	resources();
	return 0;
}

static void __exit test_exit(void)
{
}

module_init(test_init);
module_exit(test_exit);
MODULE_LICENSE("GPL");
