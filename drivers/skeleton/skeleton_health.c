// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Starts and stops the device, and watches over it in between. A device that
 * has gone, or that does not answer, is stopped for good. From then on
 * commands fail, and the driver itself flushes the kernel's work queues.
 */
#include <linux/interrupt.h>
#include <linux/iopoll.h>

#include "skeleton.h"

#define SKELETON_HEALTH_INTERVAL (2 * HZ)
#define SKELETON_RESET_POLL_US (100 * USEC_PER_MSEC)
#define SKELETON_RESET_TIMEOUT_US (5 * USEC_PER_SEC)

int skeleton_reset(struct skeleton_dev *dev)
{
	u32 status;
	int err;

	writel(SKELETON_CONTROL_RESET, dev->regs + SKELETON_REG_CONTROL);
	err = readl_poll_timeout(dev->regs + SKELETON_REG_STATUS, status,
				 status != SKELETON_STATUS_RESETTING,
				 SKELETON_RESET_POLL_US,
				 SKELETON_RESET_TIMEOUT_US);
	if (err)
		return err;

	return status == SKELETON_STATUS_IDLE ? 0 : -ENODEV;
}

/* Afterwards the device's memory can be freed, even if it would not reset. */
static void skeleton_halt(struct skeleton_dev *dev)
{
	if (skeleton_reset(dev) == -ETIMEDOUT)
		dev_err(&dev->pdev->dev, "reset timed out\n");
	pci_clear_master(dev->pdev);
}

void skeleton_schedule_flush(struct skeleton_dev *dev)
{
	mod_delayed_work(system_unbound_wq, &dev->health.work, 0);
}

void skeleton_fail(struct skeleton_dev *dev, const char *reason)
{
	mutex_lock(&dev->health.mutex);
	if (!dev->health.failed) {
		dev_err(&dev->pdev->dev, "stopping the device: %s\n", reason);
		skeleton_halt(dev);
		/* Pairs with skeleton_failed(). */
		smp_store_release(&dev->health.failed, true);
		wake_up_all(&dev->cmdq.wait);
		skeleton_schedule_flush(dev);
		skeleton_dispatch(dev, IB_EVENT_DEVICE_FATAL);
	}
	mutex_unlock(&dev->health.mutex);
}

/* The registers of a card that has been pulled read as all ones. */
void skeleton_check_status(struct skeleton_dev *dev)
{
	if (readl(dev->regs + SKELETON_REG_STATUS) != SKELETON_STATUS_RUNNING)
		skeleton_fail(dev, "it is not running");
}

static void skeleton_notify_flush(struct skeleton_dev *dev)
{
	struct skeleton_cq *cq;
	unsigned long cqn;
	unsigned int i;

	/* Only one call of a CQ's handler may run at a time. */
	for (i = 0; i < dev->num_eqs; i++)
		synchronize_irq(dev->eqs[i].irq);

	mutex_lock(&dev->health.mutex);
	xa_for_each(&dev->cqs, cqn, cq)
		skeleton_cq_notify_flush(cq);
	mutex_unlock(&dev->health.mutex);
}

static void skeleton_health_work(struct work_struct *work)
{
	struct skeleton_dev *dev;
	unsigned int i;

	dev = container_of(work, struct skeleton_dev, health.work.work);
	skeleton_check_status(dev);
	if (skeleton_failed(dev)) {
		skeleton_notify_flush(dev);
	} else {
		for (i = 0; i < dev->num_eqs; i++)
			skeleton_eq_check(&dev->eqs[i]);
	}

	/* After a failure too, for the sake of posts that raced with it. */
	queue_delayed_work(system_unbound_wq, &dev->health.work,
			   SKELETON_HEALTH_INTERVAL);
}

void skeleton_health_init(struct skeleton_dev *dev)
{
	mutex_init(&dev->health.mutex);
	INIT_DELAYED_WORK(&dev->health.work, skeleton_health_work);
}

void skeleton_start(struct skeleton_dev *dev)
{
	unsigned int i;

	skeleton_set_base(dev->regs + SKELETON_REG_CMDQ_BASE,
			  dev->cmdq.mem.dma);
	for (i = 0; i < dev->num_eqs; i++)
		skeleton_set_base(dev->eqs[i].regs + SKELETON_EQ_BASE,
				  dev->eqs[i].mem.dma);

	pci_set_master(dev->pdev);
	writel(SKELETON_CONTROL_START, dev->regs + SKELETON_REG_CONTROL);
	queue_delayed_work(system_unbound_wq, &dev->health.work,
			   SKELETON_HEALTH_INTERVAL);
}

void skeleton_stop(struct skeleton_dev *dev)
{
	disable_delayed_work_sync(&dev->health.work);
	skeleton_halt(dev);
}
