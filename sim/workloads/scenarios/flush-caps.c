// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The check that uverbs makes of an MR's access flags, put to each device. */
#include <linux/version.h>

#include "loopback.h"

static __maybe_unused void try_access(struct ib_device *device,
				      const char *name, unsigned int access,
				      u64 capability)
{
	const int err =
		ib_check_mr_access(device, IB_ACCESS_LOCAL_WRITE | access);
	char result[16] = "0";

	if (err)
		snprintf(result, sizeof(result), "%pe", ERR_PTR(err));
	pr_info("%-10s %-17s %-11s %s\n", dev_name(&device->dev), name,
		device->attrs.device_cap_flags & capability ? "yes" : "no",
		result);
}

static void print_heading(void)
{
	pr_info("%-10s %-17s %-11s ib_check_mr_access()\n", "device", "access",
		"capability");
}

static void try_device(struct ib_device *device)
{
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 2, 0)
	pr_info("%-10s Linux has FLUSH only from 6.2 on\n",
		dev_name(&device->dev));
#else
	try_access(device, "FLUSH_GLOBAL", IB_ACCESS_FLUSH_GLOBAL,
		   IB_DEVICE_FLUSH_GLOBAL);
	try_access(device, "FLUSH_PERSISTENT", IB_ACCESS_FLUSH_PERSISTENT,
		   IB_DEVICE_FLUSH_PERSISTENT);
#endif
}

MODULE_DESCRIPTION("FLUSH access needs the device's capability");
