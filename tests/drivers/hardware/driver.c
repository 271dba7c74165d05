// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// A driver for the copier, with a bug for each finding. A comment "BUG is KIND" is above the line that the finding has to
// point at, and "BUG follows" the call whose injected failure shows it: hardware_test.cpp checks both.
// expect: explore --schedules 300 --jobs 1 --check data-race --device model => clean
// expect: run --engine threaded --device model => clean
// expect: run --device model --device model => clean
// expect: explore --faults --schedules 10 --jobs 1 --device model => clean
#include <linux/iopoll.h>
#include <linux/module.h>
#include <linux/pci.h>
#include <verbsim/faults.h>

#include "copier.h"

#define BYTES 64

static char *bug = "";
module_param(bug, charp, 0);
#define has(name) (!strcmp(bug, name))

struct statistics {
	unsigned int interrupts;
};

struct copier {
	struct pci_dev *pdev;
	void __iomem *regs;
	struct completion done;
	struct statistics *statistics[2];
	u32 *counter;
	dma_addr_t counter_address;
};

static atomic_t copiers;

static irqreturn_t on_copy(int irq, void *cookie)
{
	struct copier *copier = cookie;

	/* early_irq is crash */
	copier->statistics[0]->interrupts++;
	if (readl(copier->regs + COPIER_STATUS) == COPIER_BUSY)
		return IRQ_NONE;
	complete(&copier->done);
	return IRQ_HANDLED;
}

static irqreturn_t on_alarm(int irq, void *cookie)
{
	struct statistics *statistics = cookie;

	/* free_before_irq is use-after-free */
	statistics->interrupts++;
	return IRQ_HANDLED;
}

static int run_copy(struct copier *copier, dma_addr_t from, dma_addr_t to)
{
	void __iomem *regs = copier->regs;
	u32 status;

	writeq(has("wild_address") ? 0x40 : from, regs + COPIER_SOURCE);
	writeq(to, regs + COPIER_TARGET);
	writel(BYTES + has("overrun"), regs + COPIER_LENGTH);
	/* wild_address is contract, no_master is contract */
	writel(1, regs + COPIER_GO);
	if (has("twice"))
		/* twice is contract */
		writel(1, regs + COPIER_GO);
	if (has("early_unmap"))
		/* early_unmap is use-after-free */
		dma_unmap_single(&copier->pdev->dev, from, BYTES,
				 DMA_TO_DEVICE);
	if (has("no_timeout"))
		/* no_timeout is deadlock */
		wait_for_completion(&copier->done);
	else
		wait_for_completion_timeout(&copier->done, HZ);
	readl_poll_timeout(regs + COPIER_STATUS, status, status != COPIER_BUSY,
			   100, 100000);
	if (has("endless_poll"))
		/* endless_poll is livelock */
		while (readl(regs + COPIER_STATUS) & COPIER_BUSY)
			;
	return status == COPIER_IDLE ? 0 : -EIO;
}

static int self_test(struct copier *copier)
{
	enum dma_data_direction way =
		has("direction") ? DMA_TO_DEVICE : DMA_FROM_DEVICE;
	struct device *dev = &copier->pdev->dev;
	u8 *source = kmalloc(BYTES, GFP_KERNEL);
	u8 *target = kzalloc(BYTES, GFP_KERNEL);
	dma_addr_t from, to;
	int error = -ENOMEM;

	if (!source || !target)
		goto free;
	memset(source, 0xc3, BYTES);
	/* overrun is out-of-bounds, no_unmap is leak */
	from = dma_map_single(dev, source, BYTES, DMA_TO_DEVICE);
	if (dma_mapping_error(dev, from))
		goto free;
	/* direction is contract, no_unmap follows */
	to = dma_map_single(dev, target, BYTES, way);
	if (dma_mapping_error(dev, to) && has("no_unmap"))
		goto free;
	if (dma_mapping_error(dev, to))
		goto unmap_source;
	if (has("free_mapped")) {
		/* free_mapped is use-after-free */
		kfree(source);
		source = NULL;
	}
	error = run_copy(copier, from, to);
	if (error && has("double_free"))
		kfree(source);
	dma_unmap_single(dev, to, BYTES, way);
	WARN_ON(!error && memchr_inv(target, 0xc3, BYTES));
unmap_source:
	if (!has("early_unmap"))
		dma_unmap_single(dev, from, BYTES, DMA_TO_DEVICE);
free:
	kfree(target);
	/* double_free is double-free */
	kfree(source);
	return error;
}

static void free_statistics(struct copier *copier)
{
	for (int i = 0; i < 2; i++)
		kfree(copier->statistics[i]);
}

static int make_statistics(struct copier *copier)
{
	for (int i = 0; i < 2; i++) {
		struct statistics *fresh;

		/* half_a_loop is leak, half_a_loop follows */
		fresh = kzalloc(sizeof(*fresh), GFP_KERNEL);
		copier->statistics[i] = fresh;
		if (!fresh) {
			if (!has("half_a_loop"))
				free_statistics(copier);
			return -ENOMEM;
		}
	}
	return 0;
}

static int start_interrupts(struct copier *copier)
{
	struct pci_dev *pdev = copier->pdev;
	struct statistics *first = copier->statistics[0];
	/* keep_vectors is leak */
	int error = pci_alloc_irq_vectors(pdev, 2, 8, PCI_IRQ_MSIX);

	if (error < 0)
		return error;
	if (has("early_irq"))
		copier->statistics[0] = NULL;
	/* keep_irq is leak, missed_unwind is leak, early_irq follows */
	error = request_irq(pci_irq_vector(pdev, 0), on_copy, 0, "copy",
			    copier);
	if (has("early_irq"))
		copier->statistics[0] = first;
	if (error)
		goto free_vectors;
	/* missed_unwind follows */
	error = request_irq(pci_irq_vector(pdev, 1), on_alarm, 0, "alarm",
			    copier->statistics[1]);
	if (!error)
		return 0;
	if (!has("missed_unwind"))
		free_irq(pci_irq_vector(pdev, 0), copier);
free_vectors:
	pci_free_irq_vectors(pdev);
	return error;
}

static void stop_interrupts(struct copier *copier)
{
	struct pci_dev *pdev = copier->pdev;
	struct statistics *second = copier->statistics[1];

	if (has("free_before_irq")) {
		copier->statistics[1] = NULL;
		kfree(second);
	}
	free_irq(pci_irq_vector(pdev, 1), second);
	if (!has("keep_irq"))
		free_irq(pci_irq_vector(pdev, 0), copier);
	if (has("free_irq_twice"))
		/* free_irq_twice is warning */
		free_irq(pci_irq_vector(pdev, 0), copier);
	if (!has("keep_vectors"))
		pci_free_irq_vectors(pdev);
}

static void free_counter(struct copier *copier)
{
	if (!has("free_claimed"))
		writeq(0, copier->regs + COPIER_COUNTER);
	readl(copier->regs + COPIER_STATUS);
	if (!has("keep_coherent"))
		/* free_claimed is use-after-free */
		dma_free_coherent(&copier->pdev->dev, sizeof(u32),
				  copier->counter, copier->counter_address);
}

static void misuse_registers(struct copier *copier)
{
	if (has("past_the_bar"))
		/* past_the_bar is out-of-bounds */
		readl(copier->regs + COPIER_BAR_BYTES);
	if (has("unaligned"))
		/* unaligned is contract */
		writel(0, copier->regs + 2);
	if (has("dereference"))
		/* dereference is crash */
		copier->statistics[0]->interrupts = *(u32 *)copier->regs;
}

static int probe(struct pci_dev *pdev, const struct pci_device_id *id)
{
	struct copier *copier =
		devm_kzalloc(&pdev->dev, sizeof(*copier), GFP_KERNEL);
	int error;

	if (!copier)
		return -ENOMEM;
	copier->pdev = pdev;
	init_completion(&copier->done);
	pci_set_drvdata(pdev, copier);
	error = has("not_enabled") ? 0 : pci_enable_device(pdev);
	if (error)
		return error;
	/* keep_regions is leak */
	error = pci_request_regions(pdev, KBUILD_MODNAME);
	if (error)
		goto disable;
	error = -ENOMEM;
	/* keep_mapping is leak */
	copier->regs = pci_iomap(pdev, 0, 0);
	if (!copier->regs)
		goto release;
	if (!has("no_master"))
		pci_set_master(pdev);
	/* keep_coherent is leak */
	copier->counter = dma_alloc_coherent(
		&pdev->dev, sizeof(u32), &copier->counter_address, GFP_KERNEL);
	if (!copier->counter)
		goto unmap;
	/* not_enabled is contract */
	writeq(copier->counter_address, copier->regs + COPIER_COUNTER);
	error = make_statistics(copier);
	if (error)
		goto free_counter;
	misuse_registers(copier);
	error = start_interrupts(copier);
	if (error)
		goto free_statistics;
	error = self_test(copier);
	if (error)
		goto stop_interrupts;
	/* A model's statics and members start afresh in each schedule. */
	WARN_ON(!*bug &&
		(readl(copier->regs + COPIER_TOTAL) !=
			 atomic_inc_return(&copiers) ||
		 READ_ONCE(*copier->counter) != 1) &&
		!verbsim_fault_struck());
	return 0;

stop_interrupts:
	stop_interrupts(copier);
free_statistics:
	free_statistics(copier);
free_counter:
	free_counter(copier);
unmap:
	pci_iounmap(pdev, copier->regs);
release:
	pci_release_regions(pdev);
disable:
	pci_disable_device(pdev);
	return error;
}

static void remove(struct pci_dev *pdev)
{
	struct copier *copier = pci_get_drvdata(pdev);

	writel(1, copier->regs + COPIER_ALARM);
	stop_interrupts(copier);
	free_statistics(copier);
	free_counter(copier);
	if (!has("keep_mapping"))
		pci_iounmap(pdev, copier->regs);
	if (has("after_unmap"))
		/* after_unmap is use-after-free */
		writel(0, copier->regs + COPIER_ALARM);
	if (!has("keep_regions"))
		pci_release_regions(pdev);
	pci_disable_device(pdev);
}

static const struct pci_device_id ids[] = {
	{ PCI_DEVICE(COPIER_VENDOR, COPIER_DEVICE) }, {}
};
MODULE_DEVICE_TABLE(pci, ids);

static struct pci_driver copier_driver = {
	.name = KBUILD_MODNAME,
	.id_table = ids,
	.probe = probe,
	.remove = remove,
};
module_pci_driver(copier_driver);
MODULE_LICENSE("Dual BSD/GPL");
