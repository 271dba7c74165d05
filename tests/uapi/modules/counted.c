// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A driver with a link type, files of its own, and counters, one of them optional. */
// expect: run --param early=1 --param miscount=1 => warning
// expect: run --param early=1 --param disorder=1 => warning
// expect: run --param early=1 => clean
#include <rdma/ib_sysfs.h>

#include "../../core/rdma/device/toy.h"

static bool early, miscount, disorder;
module_param(early, bool, 0);
module_param(miscount, bool, 0);
module_param(disorder, bool, 0);

static int knob = 7;

static ssize_t knob_show(struct device *dev, struct device_attribute *attr,
			 char *page)
{
	return sysfs_emit(page, "%d\n", READ_ONCE(knob));
}

static ssize_t knob_store(struct device *dev, struct device_attribute *attr,
			  const char *page, size_t count)
{
	return kstrtoint(page, 10, &knob) ?: count;
}
static DEVICE_ATTR_RW(knob);

static ssize_t number_show(struct ib_device *device, u32 port,
			   struct ib_port_attribute *attr, char *page)
{
	int length = sysfs_emit(page, "port ");

	return length + sysfs_emit_at(page, length, "%u\n", port);
}
static IB_PORT_ATTR_RO(number);

static struct attribute *device_attrs[] = { &dev_attr_knob.attr, NULL };
static const struct attribute_group device_group = { .name = "tuning",
						     .attrs = device_attrs };
static struct attribute *port_attrs[] = { &ib_port_attr_number.attr, NULL };
ATTRIBUTE_GROUPS(port);

static struct rdma_hw_stats *alloc_stats(struct ib_device *device, u32 port)
{
	static const struct rdma_stat_desc counters[] = {
		{ "plain" }, { "extra", IB_STAT_FLAG_OPTIONAL }, { "late" }
	};
	struct rdma_hw_stats *stats =
		rdma_alloc_hw_stats_struct(counters + disorder, 2, 0);

	if (stats)
		set_bit(1, stats->is_disabled);
	return stats;
}

static int get_stats(struct ib_device *device, struct rdma_hw_stats *stats,
		     u32 port, int index)
{
	stats->value[0] = 41;
	stats->value[1] = 42;
	return miscount ? 1 : 2;
}

static int modify_stat(struct ib_device *device, u32 port, unsigned int index,
		       bool enable)
{
	return 0;
}

static const struct ib_device_ops counted_ops = {
	.device_group = &device_group,
	.port_groups = port_groups,
	.alloc_hw_port_stats = alloc_stats,
	.get_hw_stats = get_stats,
	.modify_hw_stat = modify_stat,
};

static int counted_newlink(const char *name, struct net_device *ndev)
{
	struct ib_device *device = toy_alloc(ndev);
	int error;

	ib_set_device_ops(device, &counted_ops);
	error = ib_register_device(device, name, NULL);
	if (error)
		ib_dealloc_device(device);
	return error;
}

static struct rdma_link_ops counted_link = { .type = "siw",
					     .newlink = counted_newlink };

static int __init counted_init(void)
{
	struct net_device *ndev = dev_get_by_name(&init_net, "eth1");

	if (early)
		counted_newlink("early0", ndev);
	dev_put(ndev);
	rdma_link_register(&counted_link);
	return 0;
}

static void __exit counted_exit(void)
{
	rdma_link_unregister(&counted_link);
	ib_unregister_driver(RDMA_DRIVER_SIW);
}

module_init(counted_init);
module_exit(counted_exit);
MODULE_LICENSE("GPL");
