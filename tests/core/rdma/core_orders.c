// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Consumers that are wrong only because of the queues and locks inside ib_core.
#include <linux/delay.h>
#include <linux/etherdevice.h>
#include <linux/in.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/sched/mm.h>
#include <net/net_namespace.h>
#include <rdma/ib_cache.h>
#include <rdma/rdma_cm.h>

static int variant;
module_param(variant, int, 0444);
static bool bug;
module_param(bug, bool, 0444);

static struct ib_device *device;
static DEFINE_MUTEX(own_lock);
static DECLARE_COMPLETION(resolved);
static DECLARE_COMPLETION(requested);
static struct sockaddr_in own = {
	.sin_family = AF_INET,
	.sin_addr.s_addr = cpu_to_be32(0xc0000201),
	.sin_port = cpu_to_be16(5000),
};
#define OWN ((struct sockaddr *)&own)

/* An id's context, if it has one, is what its address handler does. */
static int on_event(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	void (*action)(void) = id->context;

	if (event->event == RDMA_CM_EVENT_CONNECT_REQUEST) {
		complete_all(&requested);
		return -EBUSY;
	}
	if (event->event == RDMA_CM_EVENT_ADDR_RESOLVED && action)
		action();
	else if (event->event <= RDMA_CM_EVENT_ROUTE_ERROR)
		complete(&resolved);
	return 0;
}

static struct rdma_cm_id *new_id(void (*action)(void))
{
	return rdma_create_id(&init_net, on_event, action, RDMA_PS_TCP,
			      IB_QPT_RC);
}

static void find_the_way_back(void)
{
	union rdma_network_hdr header = {
		.roce4grh = { .saddr = own.sin_addr.s_addr,
			      .daddr = own.sin_addr.s_addr }
	};
	struct ib_wc wc = { .wc_flags = IB_WC_GRH | IB_WC_WITH_NETWORK_HDR_TYPE,
			    .network_hdr_type = RDMA_NETWORK_IPV4 };
	struct rdma_ah_attr attr;

	if (!WARN_ON(ib_init_ah_attr_from_wc(device, 1, &wc, &header.ibgrh,
					     &attr)))
		rdma_destroy_ah_attr(&attr);
	complete(&resolved);
}

// expect: run --device roce --param bug=1 --param variant=0 => deadlock
// expect: explore --device roce --schedules 30 --param variant=0 => clean
static void look_up_from_an_address_handler(void)
{
	struct rdma_cm_id *id = new_id(bug ? find_the_way_back : NULL);

	WARN_ON(rdma_resolve_addr(id, NULL, OWN, 1000));
	wait_for_completion(&resolved);
	find_the_way_back();
	rdma_destroy_id(id);
}

static struct rdma_cm_id *active;

static void connect_active(struct work_struct *work)
{
	struct rdma_conn_param param = { .qp_num = 50 };

	WARN_ON(rdma_connect(active, &param));
}

static DECLARE_WORK(connect_work, connect_active);

static void connect_from_an_address_handler(void)
{
	schedule_work(&connect_work);
	if (bug)
		wait_for_completion(&requested);
}

// expect: run --device roce --param bug=1 --param variant=1 => deadlock
// expect: explore --device roce --schedules 30 --param variant=1 => clean
static void request_behind_an_address_handler(void)
{
	struct rdma_cm_id *listener = new_id(NULL);
	struct rdma_cm_id *other = new_id(connect_from_an_address_handler);

	active = new_id(NULL);
	WARN_ON(rdma_bind_addr(listener, OWN) || rdma_listen(listener, 1));
	WARN_ON(rdma_resolve_addr(active, NULL, OWN, 1000));
	wait_for_completion(&resolved);
	WARN_ON(rdma_resolve_route(active, 1000));
	wait_for_completion(&resolved);
	WARN_ON(rdma_resolve_addr(other, NULL, OWN, 1000));
	wait_for_completion(&requested);
	flush_work(&connect_work);
	rdma_destroy_id(other);
	rdma_destroy_id(active);
	rdma_destroy_id(listener);
}

static void take_in_reclaim(void)
{
	fs_reclaim_acquire(GFP_KERNEL);
	if (bug) {
		mutex_lock(&own_lock);
		mutex_unlock(&own_lock);
	}
	fs_reclaim_release(GFP_KERNEL);
}

// expect: run --device roce --param bug=1 --param variant=2 => circular-locking, ...
// expect: run --device roce --param variant=2 => clean
static void bind_under_a_lock_of_reclaim(void)
{
	struct rdma_cm_id *id = new_id(NULL);

	take_in_reclaim();
	scoped_guard(mutex, &own_lock)
		WARN_ON(rdma_bind_addr(id, OWN));
	rdma_destroy_id(id);
}

// expect: run --device roce --param bug=1 --param variant=3 => circular-locking(own_lock;fs_reclaim)
// expect: run --device roce --param variant=3 => clean
static void destroy_under_a_lock_of_reclaim(void)
{
	struct ib_cq_init_attr attr = { .cqe = 4 };
	struct ib_cq *cq = ib_create_cq(device, NULL, NULL, NULL, &attr);

	take_in_reclaim();
	scoped_guard(mutex, &own_lock)
		ib_destroy_cq(cq);
}

// expect: run --device roce --param bug=1 --param variant=4 => circular-locking(own_lock;&mm->mmap_lock)
// expect: run --device roce --param variant=4 => clean
static void copy_under_a_lock_of_mmap(void)
{
	int value;

	mmap_write_lock(current->mm);
	if (bug) {
		mutex_lock(&own_lock);
		mutex_unlock(&own_lock);
	}
	mmap_write_unlock(current->mm);
	scoped_guard(mutex, &own_lock)
		WARN_ON(!get_user(value, (int __user *)NULL));
}

// expect: run --device roce --param bug=1 --param variant=5 => circular-locking, ...
// expect: run --device roce --param variant=5 => clean
static void copy_under_a_lock_of_reclaim(void)
{
	take_in_reclaim();
	scoped_guard(mutex, &own_lock)
		WARN_ON(!put_user(1, (int __user *)NULL));
}

// expect: run --device roce --param bug=1 --param variant=6 => warning
// expect: run --device roce --param variant=6 => clean
static void join_with_interrupts_off(void)
{
	static const u8 group[ETH_ALEN] = { 1, 0, 0x5e, 0, 0, 9 };
	struct net_device *interface = ib_device_get_netdev(device, 1);

	if (bug)
		local_irq_disable();
	dev_mc_add(interface, group);
	if (bug)
		local_irq_enable();
	dev_mc_del(interface, group);
	dev_put(interface);
}

static struct net_device *interface;

static void drop_the_interface(void)
{
	unregister_netdev(interface);
	free_netdev(interface);
}

static int add_with_an_interface(struct ib_device *unused)
{
	static const struct net_device_ops ops;

	interface = alloc_etherdev(0);
	interface->netdev_ops = &ops;
	WARN_ON(register_netdev(interface));
	if (bug)
		drop_the_interface();
	return 0;
}

// expect: run --device roce --param bug=1 --param variant=7 => deadlock
// expect: explore --device roce --schedules 30 --param variant=7 => clean
static void unregister_behind_the_gid_work(void)
{
	static struct ib_client second = { .name = "second",
					   .add = add_with_an_interface };

	WARN_ON(ib_register_client(&second));
	drop_the_interface();
	ib_unregister_client(&second);
}

static void (*const variants[])(void) = {
	look_up_from_an_address_handler, request_behind_an_address_handler,
	bind_under_a_lock_of_reclaim,	 destroy_under_a_lock_of_reclaim,
	copy_under_a_lock_of_mmap,	 copy_under_a_lock_of_reclaim,
	join_with_interrupts_off,	 unregister_behind_the_gid_work,
};

static int add_device(struct ib_device *found)
{
	device = found;
	return 0;
}

static struct ib_client client = { .name = "test", .add = add_device };

static int __init test_init(void)
{
	WARN_ON(ib_register_client(&client));
	variants[variant]();
	return 0;
}
module_init(test_init);

static void __exit test_exit(void)
{
	ib_unregister_client(&client);
}
module_exit(test_exit);

MODULE_LICENSE("Dual BSD/GPL");
