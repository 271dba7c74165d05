// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * mthca: two QPs share two CQs in opposite roles.
 *
 * Destroying a QP locks its send CQ and then its receive CQ. One QP's send CQ
 * is the other's receive CQ, so two destroys at once can each get one lock and
 * spin on the other. The nesting annotation hides this from lockdep.
 *
 * The fix takes the two locks in order of CQ number.
 */
#include <linux/completion.h>
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/spinlock.h>

static bool fixed;
module_param(fixed, bool, 0444);
MODULE_PARM_DESC(fixed, "lock the CQs in order of their numbers");

struct mthca_cq {
	spinlock_t lock;
	int cqn;
	int users;
};

struct mthca_qp {
	struct mthca_cq *send_cq;
	struct mthca_cq *recv_cq;
	struct completion destroyed;
};

static struct mthca_cq cqs[2];
static struct mthca_qp qps[2];

static void mthca_free_qp(struct mthca_qp *qp)
{
	struct mthca_cq *first = qp->send_cq;
	struct mthca_cq *second = qp->recv_cq;

	if (fixed && first->cqn > second->cqn) {
		first = qp->recv_cq;
		second = qp->send_cq;
	}

	/* With both locks held, no poll can find the QP half removed. */
	spin_lock_irq(&first->lock);
	spin_lock_nested(&second->lock, SINGLE_DEPTH_NESTING);
	qp->send_cq->users--;
	qp->recv_cq->users--;
	spin_unlock(&second->lock);
	spin_unlock_irq(&first->lock);
}

static int mthca_destroy_qp(void *data)
{
	struct mthca_qp *qp = data;

	mthca_free_qp(qp);
	kthread_complete_and_exit(&qp->destroyed, 0);
}

static void mthca_init_cq(struct mthca_cq *cq, int cqn)
{
	spin_lock_init(&cq->lock);
	cq->cqn = cqn;
	cq->users = 2;
}

static int __init scenario_init(void)
{
	int i;

	for (i = 0; i < 2; i++)
		mthca_init_cq(&cqs[i], i);

	for (i = 0; i < 2; i++) {
		qps[i].send_cq = &cqs[i];
		qps[i].recv_cq = &cqs[1 - i];
		init_completion(&qps[i].destroyed);
		if (IS_ERR(kthread_run(mthca_destroy_qp, &qps[i],
				       "destroy_qp%d", i)))
			complete(&qps[i].destroyed);
	}

	for (i = 0; i < 2; i++)
		wait_for_completion(&qps[i].destroyed);
	return 0;
}
module_init(scenario_init);

static void __exit scenario_exit(void)
{
}
module_exit(scenario_exit);

MODULE_DESCRIPTION("mthca: two destroys lock two CQs in opposite orders");
MODULE_LICENSE("Dual BSD/GPL");
