// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Gives the first device one of a driver's typical faults, by wrapping its ops. */
#include <linux/module.h>
#include <linux/slab.h>
#include <rdma/ib_verbs.h>

static char *fault = "none";
module_param(fault, charp, 0);

static struct ib_device *victim;
static struct ib_device_ops real;
static DEFINE_MUTEX(doorbell_mutex);
static DEFINE_SPINLOCK(poll_lock);
static unsigned int arm_count;
static struct ib_qp *last_qp;
static u32 last_qp_num;

static bool has(const char *name)
{
	return !strcmp(fault, name);
}

/* Posts a chain whose first request has been changed. */
static int post_altered(struct ib_qp *qp, const struct ib_send_wr *wr,
			const struct ib_send_wr **bad_wr)
{
	struct ib_rdma_wr write;
	struct ib_reg_wr reg;
	struct ib_sge sge;

	if (has("short-write") && wr->opcode == IB_WR_RDMA_WRITE &&
	    wr->num_sge == 1 && wr->sg_list->length > 1024) {
		write = *rdma_wr(wr);
		sge = *wr->sg_list;
		sge.length--;
		write.wr.sg_list = &sge;
		wr = &write.wr;
	}
	if (has("any-access") && wr->opcode == IB_WR_REG_MR) {
		reg = *reg_wr(wr);
		reg.access |= IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_WRITE;
		wr = &reg.wr;
	}
	return real.post_send(qp, wr, bad_wr);
}

static int broken_post_send(struct ib_qp *qp, const struct ib_send_wr *wr,
			    const struct ib_send_wr **bad_wr)
{
	static struct ib_send_wr staged;
	int error;

	if (has("sleep-in-post")) {
		mutex_lock(&doorbell_mutex);
		mutex_unlock(&doorbell_mutex);
	}
	if (has("unlocked-post")) {
		staged = *wr;
		return real.post_send(qp, &staged, bad_wr);
	}
	error = post_altered(qp, wr, bad_wr);
	if (error && has("wrong-bad-wr"))
		*bad_wr = wr;
	return error;
}

static int broken_poll_cq(struct ib_cq *cq, int count, struct ib_wc *wc)
{
	if (has("unlock-irq")) {
		spin_lock_irq(&poll_lock);
		spin_unlock_irq(&poll_lock);
	}
	count = real.poll_cq(cq, count, wc);
	if (count == 1 && has("lost-flush") &&
	    wc->status == IB_WC_WR_FLUSH_ERR && wc->wr_id == 3)
		return 0;
	if (count == 1 && has("narrow-id"))
		wc->wr_id = (u32)wc->wr_id;
	return count;
}

static int broken_req_notify_cq(struct ib_cq *cq, enum ib_cq_notify_flags flags)
{
	struct ib_wc wc;
	int missed;

	if (has("missed-rearm") && arm_count++)
		return 0;
	missed = real.req_notify_cq(cq, flags);
	if (missed > 0 && has("no-missed-events"))
		return 0;
	if (has("arm-eats-completion"))
		real.poll_cq(cq, 1, &wc);
	return missed;
}

static int broken_map_mr_sg(struct ib_mr *mr, struct scatterlist *sg, int count,
			    unsigned int *offset)
{
	count = real.map_mr_sg(mr, sg, count, offset);
	if (has("loose-bounds"))
		mr->length++;
	return count;
}

static void read_statistics(struct work_struct *work)
{
	last_qp_num = last_qp->qp_num;
}

static DECLARE_DELAYED_WORK(statistics, read_statistics);

static int broken_destroy_qp(struct ib_qp *qp, struct ib_udata *udata)
{
	if (has("leak") && !kmalloc(64, GFP_KERNEL))
		return -ENOMEM;
	if (has("work-outlives-qp")) {
		last_qp = qp;
		schedule_delayed_work(&statistics, HZ / 2);
	}
	WARN(has("markup"), "</failure> & \"]]>\" \001\377 \303\251");
	return real.destroy_qp(qp, udata);
}

static int break_device(struct ib_device *device)
{
	if (victim)
		return -EOPNOTSUPP;
	victim = device;
	real = device->ops;
	device->ops.post_send = broken_post_send;
	device->ops.poll_cq = broken_poll_cq;
	device->ops.req_notify_cq = broken_req_notify_cq;
	device->ops.map_mr_sg = broken_map_mr_sg;
	device->ops.destroy_qp = broken_destroy_qp;
	return 0;
}

static void mend_device(struct ib_device *device, void *data)
{
	device->ops = real;
}

static struct ib_client client = {
	.name = "broken",
	.add = break_device,
	.remove = mend_device,
};

static int __init broken_init(void)
{
	return ib_register_client(&client);
}

static void __exit broken_exit(void)
{
	ib_unregister_client(&client);
}

module_init(broken_init);
module_exit(broken_exit);
MODULE_LICENSE("Dual BSD/GPL");
MODULE_DESCRIPTION("Faults for the conformance suite to find");
