// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Event queues, each with an MSI-X vector of its own. */
#include <linux/interrupt.h>

#include "skeleton.h"

static void skeleton_completion_event(struct skeleton_eq *eq, u32 cqn)
{
	struct skeleton_cq *cq = xa_load(&eq->dev->cqs, cqn);

	if (cq && cq->eq == eq)
		skeleton_cq_notify(cq);
}

static void skeleton_cq_event(struct skeleton_dev *dev, u32 cqn,
			      enum ib_event_type type)
{
	struct ib_event event = { .device = &dev->ibdev, .event = type };
	struct skeleton_cq *cq = xa_load(&dev->cqs, cqn);

	if (!cq || !cq->ibcq.event_handler)
		return;

	event.element.cq = &cq->ibcq;
	cq->ibcq.event_handler(&event, cq->ibcq.cq_context);
}

static void skeleton_qp_event(struct skeleton_dev *dev, u32 qpn,
			      enum ib_event_type type)
{
	struct ib_event event = { .device = &dev->ibdev, .event = type };
	struct skeleton_qp *qp = xa_load(&dev->qps, qpn);

	if (!qp || !qp->ibqp.event_handler)
		return;

	event.element.qp = &qp->ibqp;
	qp->ibqp.event_handler(&event, qp->ibqp.qp_context);
}

static void skeleton_handle_eqe(struct skeleton_eq *eq,
				const struct skeleton_eqe *eqe)
{
	u32 object = le32_to_cpu(eqe->object);
	struct skeleton_dev *dev = eq->dev;

	switch (eqe->type) {
	case SKELETON_EVENT_CMD_DONE:
		wake_up_all(&dev->cmdq.wait);
		break;
	case SKELETON_EVENT_COMPLETION:
		skeleton_completion_event(eq, object);
		break;
	case SKELETON_EVENT_CQ_OVERRUN:
		skeleton_cq_event(dev, object, IB_EVENT_CQ_ERR);
		break;
	case SKELETON_EVENT_QP_FATAL:
		skeleton_qp_event(dev, object, IB_EVENT_QP_FATAL);
		break;
	case SKELETON_EVENT_QP_REQUEST_ERROR:
		skeleton_qp_event(dev, object, IB_EVENT_QP_REQ_ERR);
		break;
	case SKELETON_EVENT_QP_ACCESS_ERROR:
		skeleton_qp_event(dev, object, IB_EVENT_QP_ACCESS_ERR);
		break;
	case SKELETON_EVENT_QP_ESTABLISHED:
		skeleton_qp_event(dev, object, IB_EVENT_COMM_EST);
		break;
	case SKELETON_EVENT_QP_DRAINED:
		skeleton_qp_event(dev, object, IB_EVENT_SQ_DRAINED);
		break;
	default:
		dev_warn_ratelimited(&dev->pdev->dev, "unknown event %u\n",
				     eqe->type);
	}
}

static struct skeleton_eqe *skeleton_get_eqe(struct skeleton_eq *eq, u32 index)
{
	struct skeleton_eqe *eqe = eq->mem.cpu;

	eqe += index % SKELETON_EQ_DEPTH;
	if (!skeleton_is_written(READ_ONCE(eqe->phase), index,
				 SKELETON_EQ_DEPTH))
		return NULL;

	/* Read the entry after its phase. */
	dma_rmb();
	return eqe;
}

/* The device does not reuse entries before the arming, so the loop ends. */
static irqreturn_t skeleton_interrupt(int irq, void *data)
{
	struct skeleton_eq *eq = data;
	u32 consumed = eq->consumed;
	struct skeleton_eqe *eqe;

	if (skeleton_failed(eq->dev))
		return IRQ_NONE;

	while ((eqe = skeleton_get_eqe(eq, consumed))) {
		skeleton_handle_eqe(eq, eqe);
		consumed++;
	}
	if (consumed == eq->consumed)
		return IRQ_NONE;

	WRITE_ONCE(eq->consumed, consumed);
	writel(consumed, eq->regs + SKELETON_EQ_ARM);
	return IRQ_HANDLED;
}

/* An EQ whose interrupt was lost would never be armed again. */
void skeleton_eq_check(struct skeleton_eq *eq)
{
	if (skeleton_get_eqe(eq, READ_ONCE(eq->consumed)))
		writel(1, eq->regs + SKELETON_EQ_RESEND);
}

static int skeleton_eq_init(struct skeleton_dev *dev, unsigned int eqn)
{
	size_t size = SKELETON_EQ_DEPTH * sizeof(struct skeleton_eqe);
	struct skeleton_eq *eq = &dev->eqs[eqn];
	int err;

	eq->dev = dev;
	eq->regs = dev->regs + SKELETON_REG_EQS + eqn * SKELETON_EQ_STRIDE;
	eq->irq = pci_irq_vector(dev->pdev, eqn);
	snprintf(eq->name, sizeof(eq->name), KBUILD_MODNAME "-%u@pci:%s", eqn,
		 pci_name(dev->pdev));

	err = skeleton_mem_alloc(dev, &eq->mem, size);
	if (err)
		return err;

	err = request_irq(eq->irq, skeleton_interrupt, 0, eq->name, eq);
	if (err)
		skeleton_mem_free(dev, &eq->mem);
	return err;
}

static void skeleton_eq_cleanup(struct skeleton_eq *eq)
{
	free_irq(eq->irq, eq);
	skeleton_mem_free(eq->dev, &eq->mem);
}

int skeleton_eqs_init(struct skeleton_dev *dev)
{
	int count, err;

	count = pci_alloc_irq_vectors(dev->pdev, 2, SKELETON_MAX_EQ,
				      PCI_IRQ_MSIX);
	if (count < 0)
		return count;

	for (dev->num_eqs = 0; dev->num_eqs < count; dev->num_eqs++) {
		err = skeleton_eq_init(dev, dev->num_eqs);
		if (err) {
			skeleton_eqs_cleanup(dev);
			return err;
		}
	}
	return 0;
}

void skeleton_eqs_cleanup(struct skeleton_dev *dev)
{
	while (dev->num_eqs)
		skeleton_eq_cleanup(&dev->eqs[--dev->num_eqs]);
	pci_free_irq_vectors(dev->pdev);
}
