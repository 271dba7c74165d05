// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Puts a contended lock, or a fault, into the first device's post_send. */
#include <linux/delay.h>
#include <linux/module.h>
#include <rdma/ib_verbs.h>

static bool refuse;
module_param(refuse, bool, 0);

static DEFINE_SPINLOCK(doorbell_lock);
static atomic_t posts, rival_has_it;
static int (*real_post_send)(struct ib_qp *qp, const struct ib_send_wr *wr,
			     const struct ib_send_wr **bad_wr);

/* Keeps the lock for 1 ms after the first post has begun to wait for it. */
static void hold_doorbell(struct work_struct *work)
{
	spin_lock(&doorbell_lock);
	atomic_set(&rival_has_it, 1);
	while (!spin_is_contended(&doorbell_lock))
		cpu_relax();
	mdelay(1);
	spin_unlock(&doorbell_lock);
}
static DECLARE_WORK(rival, hold_doorbell);

static int post_send(struct ib_qp *qp, const struct ib_send_wr *wr,
		     const struct ib_send_wr **bad_wr)
{
	if (refuse) {
		*bad_wr = wr;
		return -EIO;
	}
	if (atomic_inc_return(&posts) == 1) {
		schedule_work(&rival);
		while (!atomic_read(&rival_has_it))
			cpu_relax();
	}
	spin_lock(&doorbell_lock);
	spin_unlock(&doorbell_lock);
	return real_post_send(qp, wr, bad_wr);
}

static int add_device(struct ib_device *device)
{
	real_post_send = xchg(&device->ops.post_send, post_send);
	return 0;
}

static void remove_device(struct ib_device *device, void *data)
{
	device->ops.post_send = real_post_send;
}

static struct ib_client client = { .name = "doorbell",
				   .add = add_device,
				   .remove = remove_device };

static int __init doorbell_init(void)
{
	return ib_register_client(&client);
}

static void __exit doorbell_exit(void)
{
	flush_work(&rival);
	ib_unregister_client(&client);
}

module_init(doorbell_init);
module_exit(doorbell_exit);
MODULE_LICENSE("GPL");
