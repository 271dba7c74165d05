// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// A module whose init fails has not been tested, unless it says that it fails on purpose.
#include <linux/module.h>
#include <linux/pci.h>
#include <linux/slab.h>
#include <rdma/ib_verbs.h>

static int error;
module_param(error, int, 0444);
static bool leak, client, driver;
module_param(leak, bool, 0444);
module_param(client, bool, 0444);
module_param(driver, bool, 0444);

static struct ib_client test_client = { .name = "test" };
static const struct pci_device_id ids[] = { { PCI_DEVICE(0x1234, 0x5678) },
					    {} };
static struct pci_driver test_driver = { .name = "test", .id_table = ids };

// expect: run => clean
// expect: run --param error=22 => incomplete
// expect: run --param error=22 --engine threaded => incomplete
// expect: explore --param error=22 => incomplete
// expect: explore --param error=22 --strategy exhaustive => incomplete
// expect: run --param error=22 --param leak=1 => leak, incomplete
// expect: run --param error=22 --expect-error EINVAL => clean
// expect: run --param error=22 --expect-error EIO => incomplete
// expect: run --param error=11 => clean
// expect: run --param error=11 --param leak=1 => leak
// expect: explore --faults => clean
// expect: explore --schedules 0 => incomplete
// expect: explore --shard 2/2 => incomplete
// expect: explore --param client=1 --schedules 50 => incomplete
// expect: explore --param client=1 --schedules 50 --device roce => clean
// expect: run --param driver=1 => incomplete
// expect: run library.c => incomplete
MODULE_INFO(verbsim_expect_error, "EAGAIN");

static int __init test_init(void)
{
	void *memory = kmalloc(8, GFP_KERNEL);

	if (!memory)
		return -ENOMEM;
	if (!leak)
		kfree(memory);
	if (client && !ib_register_client(&test_client))
		ib_unregister_client(&test_client);
	if (driver && !pci_register_driver(&test_driver))
		pci_unregister_driver(&test_driver);
	return -error;
}
module_init(test_init);

static void __exit test_exit(void)
{
}
module_exit(test_exit);

MODULE_LICENSE("Dual BSD/GPL");
