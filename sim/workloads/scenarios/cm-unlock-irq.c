// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * IB CM: an inner spin_unlock_irq() turns interrupts on too early.
 *
 * ib_send_cm_rej() holds the id's lock with interrupts off. cm_enter_timewait()
 * takes the global lock inside it, and its spin_unlock_irq() enables interrupts
 * while the outer lock is still held. If the device then reports "communication
 * established" on that CPU, the handler spins on the id's lock for ever.
 *
 * The fix saves and restores the interrupt flags around the inner lock.
 */
#include <linux/completion.h>
#include <linux/hrtimer.h>
#include <linux/module.h>
#include <linux/spinlock.h>
#include <linux/version.h>

static bool fixed;
module_param(fixed, bool, 0444);
MODULE_PARM_DESC(fixed, "restore the interrupt flags after the inner lock");

enum ib_cm_state { IB_CM_REP_SENT, IB_CM_ESTABLISHED, IB_CM_TIMEWAIT };

struct cm_id_private {
	/* Guards the state. Interrupt handlers take it. */
	spinlock_t lock;
	enum ib_cm_state state;
};

static struct {
	spinlock_t lock;
	int ids_in_timewait;
} cm;

static struct cm_id_private connection;
/* Stands for the device: its function runs in a hard interrupt on any CPU. */
static struct hrtimer device_irq;
static DECLARE_COMPLETION(irq_handled);

static void cm_enter_timewait(struct cm_id_private *cm_id_priv)
{
	unsigned long flags;

	if (fixed) {
		spin_lock_irqsave(&cm.lock, flags);
		cm.ids_in_timewait++;
		spin_unlock_irqrestore(&cm.lock, flags);
	} else {
		spin_lock_irq(&cm.lock);
		cm.ids_in_timewait++;
		spin_unlock_irq(&cm.lock);
	}
	cm_id_priv->state = IB_CM_TIMEWAIT;
}

static void ib_send_cm_rej(struct cm_id_private *cm_id_priv)
{
	unsigned long flags;

	spin_lock_irqsave(&cm_id_priv->lock, flags);
	cm_enter_timewait(cm_id_priv);
	spin_unlock_irqrestore(&cm_id_priv->lock, flags);
}

static void cm_establish(struct cm_id_private *cm_id_priv)
{
	unsigned long flags;

	spin_lock_irqsave(&cm_id_priv->lock, flags);
	if (cm_id_priv->state == IB_CM_REP_SENT)
		cm_id_priv->state = IB_CM_ESTABLISHED;
	spin_unlock_irqrestore(&cm_id_priv->lock, flags);
}

static enum hrtimer_restart qp_event_interrupt(struct hrtimer *timer)
{
	cm_establish(&connection);
	complete(&irq_handled);
	return HRTIMER_NORESTART;
}

static int __init scenario_init(void)
{
	struct cm_id_private *cm_id_priv = &connection;

	spin_lock_init(&cm.lock);
	spin_lock_init(&cm_id_priv->lock);
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 13, 0)
	hrtimer_init(&device_irq, CLOCK_MONOTONIC, HRTIMER_MODE_REL);
	device_irq.function = qp_event_interrupt;
#else
	hrtimer_setup(&device_irq, qp_event_interrupt, CLOCK_MONOTONIC,
		      HRTIMER_MODE_REL);
#endif

	hrtimer_start(&device_irq, 0, HRTIMER_MODE_REL);
	ib_send_cm_rej(cm_id_priv);

	wait_for_completion(&irq_handled);
	hrtimer_cancel(&device_irq);
	return 0;
}
module_init(scenario_init);

static void __exit scenario_exit(void)
{
}
module_exit(scenario_exit);

MODULE_DESCRIPTION("IB CM: an interrupt wants a lock that its CPU still holds");
MODULE_LICENSE("Dual BSD/GPL");
