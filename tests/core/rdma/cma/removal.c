// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A device goes away under its ids. */
// expect: run --device roce --device roce --param listen_host=2 => clean
// expect: run --device iwarp --device iwarp --param listen_host=2 => clean
// expect: explore --device roce --device roce --param listen_host=2 --schedules 200 => clean
// expect: explore --device iwarp --device iwarp --param listen_host=2 --schedules 200 => clean
// expect: run --device roce --device roce --param listen_host=2 --param ignore=1 => deadlock
// expect: run --device iwarp --device iwarp --param listen_host=2 --param ignore=1 => deadlock
#include <verbsim/devices.h>

#include "side.h"

static bool ignore;
module_param(ignore, bool, 0);
MODULE_PARM_DESC(
	ignore,
	"wait for the device to go without destroying the id that is bound to it");

static struct ib_device *victim;

static void unplug(struct work_struct *work)
{
	EXPECT(verbsim_unplug(victim), 0);
}
static DECLARE_WORK(unplug_work, unplug);

static int __init start(void)
{
	static struct side bound = { .fatal = BIT(
					     RDMA_CM_EVENT_DEVICE_REMOVAL) };

	start_listener(IB_QPT_RC, INADDR_ANY);
	establish();
	EXPECT(rdma_bind_addr(open_side(&bound, IB_QPT_RC),
			      IP(HOST(listen_host), port + 1)),
	       0);
	EXPECT(rdma_listen(bound.id, 1), 0);

	victim = server.id->device;
	schedule_work(&unplug_work);
	/* The work may take any time, so this wait has no time-out. */
	wait_event(arrivals,
		   smp_load_acquire(&server.arrived) > server.taken &&
			   smp_load_acquire(&bound.arrived) > bound.taken);
	NEXT(&server, DEVICE_REMOVAL, 0);
	NEXT(&bound, DEVICE_REMOVAL, 0);
	QUIET(&listener);
	EXPECT(!!work_busy(&unplug_work), true);
	if (!ignore) {
		/* Only the id keeps the device from going, so it is the last. */
		struct rdma_cm_id *id = server.id;

		rdma_destroy_qp(id);
		server.id = NULL;
		close_side(&server);
		rdma_destroy_id(id);
	}
	flush_work(&unplug_work);
	NEXT(&client, DISCONNECTED, 0);
	close_side(&client);

	/* The address has no device now, and the wildcard listener still serves the other. */
	EXPECT(rdma_resolve_addr(open_side(&client, IB_QPT_RC), NULL,
				 IP(HOST(listen_host), port), 100),
	       0);
	NEXT(&client, ADDR_ERROR, -ENODEV);
	close_side(&client);
	EXPECT(rdma_bind_addr(open_side(&client, IB_QPT_RC),
			      IP(HOST(listen_host), 0)),
	       -ENODEV);
	close_side(&client);
	listen_host = 1;
	establish();
	close_all();
	return 0;
}
module_init(start);
module_exit(nothing_to_undo);
MODULE_LICENSE("Dual BSD/GPL");
