// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A device goes away while an id that is bound to it starts a query. */
// expect: explore --device roce --schedules 1500 => clean
#include <verbsim/devices.h>

#include "side.h"

static struct ib_device *victim;

static void unplug(struct work_struct *work)
{
	EXPECT(verbsim_unplug(victim), 0);
}
static DECLARE_WORK(unplug_work, unplug);

static int __init start(void)
{
	int ret;

	EXPECT(rdma_bind_addr(open_side(&client, IB_QPT_RC), IP(HOST(1), 0)),
	       0);
	victim = client.id->device;
	schedule_work(&unplug_work);
	ret = rdma_resolve_addr(client.id, NULL, IP(HOST(99), port), 500);
	WARN_ON(ret != 0 && ret != -EINVAL);
	NEXT(&client, DEVICE_REMOVAL, 0);
	close_side(&client);
	flush_work(&unplug_work);
	msleep(1000);
	return 0;
}
module_init(start);
module_exit(nothing_to_undo);
MODULE_LICENSE("Dual BSD/GPL");
