// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * nvmet-rdma: a lockdep warning that cannot come true.
 *
 * The connect handler runs under the handler_mutex of the listening id and of
 * the new id, and flushes the queue that tears old connections down. Teardown
 * locks the handler_mutex of an old id. All ids share a lock class, so lockdep
 * sees a circle; but an id that is being connected is never one that is being
 * released, so no schedule hangs.
 *
 * The fix does not flush: while teardowns are backed up, it tells the host that
 * the controller is busy.
 */
#include <linux/atomic.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/workqueue.h>

static bool fixed;
module_param(fixed, bool, 0444);
MODULE_PARM_DESC(fixed, "refuse the connection instead of flushing teardown");

struct rdma_id_private {
	/* Held around each call of the id's event handler. */
	struct mutex handler_mutex;
	bool destroying;
};

struct nvmet_rdma_queue {
	struct rdma_id_private cm_id;
	struct work_struct release_work;
};

static struct rdma_id_private listener;
static struct nvmet_rdma_queue old_queue, new_queue;
static struct workqueue_struct *nvmet_wq;
static atomic_t queues_disconnecting;

static void rdma_create_id(struct rdma_id_private *id_priv)
{
	mutex_init(&id_priv->handler_mutex);
}

static void rdma_destroy_id(struct rdma_id_private *id_priv)
{
	/* Waits for a handler that is running on this id. */
	mutex_lock(&id_priv->handler_mutex);
	id_priv->destroying = true;
	mutex_unlock(&id_priv->handler_mutex);
}

static void nvmet_rdma_release_queue_work(struct work_struct *work)
{
	struct nvmet_rdma_queue *queue =
		container_of(work, struct nvmet_rdma_queue, release_work);

	rdma_destroy_id(&queue->cm_id);
	atomic_dec(&queues_disconnecting);
}

static void nvmet_rdma_queue_disconnect(struct nvmet_rdma_queue *queue)
{
	atomic_inc(&queues_disconnecting);
	queue_work(nvmet_wq, &queue->release_work);
}

static int nvmet_rdma_queue_connect(struct nvmet_rdma_queue *queue)
{
	if (!fixed)
		flush_workqueue(nvmet_wq);
	else if (atomic_read(&queues_disconnecting))
		return -EBUSY;

	INIT_WORK(&queue->release_work, nvmet_rdma_release_queue_work);
	return 0;
}

static int cma_ib_req_handler(struct nvmet_rdma_queue *queue)
{
	struct rdma_id_private *conn_id = &queue->cm_id;
	int err;

	mutex_lock(&listener.handler_mutex);
	rdma_create_id(conn_id);
	mutex_lock_nested(&conn_id->handler_mutex, SINGLE_DEPTH_NESTING);
	err = nvmet_rdma_queue_connect(queue);
	mutex_unlock(&conn_id->handler_mutex);
	mutex_unlock(&listener.handler_mutex);
	return err;
}

static int __init scenario_init(void)
{
	nvmet_wq = alloc_workqueue("nvmet-wq", WQ_MEM_RECLAIM, 0);
	if (!nvmet_wq)
		return -ENOMEM;
	rdma_create_id(&listener);

	/* A host connects, disconnects and at once connects again. */
	if (!cma_ib_req_handler(&old_queue))
		nvmet_rdma_queue_disconnect(&old_queue);
	if (!cma_ib_req_handler(&new_queue))
		nvmet_rdma_queue_disconnect(&new_queue);

	destroy_workqueue(nvmet_wq);
	return 0;
}
module_init(scenario_init);

static void __exit scenario_exit(void)
{
}
module_exit(scenario_exit);

MODULE_DESCRIPTION("nvmet-rdma: lockdep warns of a flush that cannot hang");
MODULE_LICENSE("Dual BSD/GPL");
