// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A driver that has the copier move a coherent buffer and then a streaming one,
 * and polls its counter. `bug` breaks one rule of ordering or of the DMA API.
 */
// expect: explore --schedules 2000 --check data-race --device model => clean
// expect: explore --schedules 2000 --device model --param bug=early_go => warning
// expect: explore --schedules 2000 --device model --param bug=relaxed_go => warning
// expect: explore --schedules 2000 --device model --param bug=smp_wmb => warning
// expect: explore --schedules 2000 --device model --param bug=no_rmb => warning
// expect: explore --schedules 2000 --device model --param bug=smp_rmb => warning
// expect: explore --schedules 2000 --device model --param bug=no_rmb --memory-model sc => clean
// expect: explore --schedules 2000 --device model --param bug=no_flush => use-after-free
// expect: run --device model --param bug=short_address => contract ...
// expect: run --device model --param bug=unchecked => warning
// expect: run --device model --param bug=no_sync_for_device => contract
// expect: run --device model --param bug=no_sync_for_cpu => contract
// expect: run --device model --param bug=sync_direction => warning
// expect: run --device model --param bug=uninitialised => contract
#include <linux/delay.h>
#include <linux/module.h>
#include <linux/pci.h>

#include "copier.h"

static char *bug = "";
module_param(bug, charp, 0);
#define has(name) (!strcmp(bug, name))

struct shared {
	u64 source, target;
	u32 copies;
};

static void __iomem *regs;
static struct shared *shared;

static void aim(dma_addr_t source, dma_addr_t target)
{
	writeq(has("short_address") ? (u32)source : source,
	       regs + COPIER_SOURCE);
	writeq(target, regs + COPIER_TARGET);
	writel(sizeof(u64), regs + COPIER_LENGTH);
}

static bool has_copied(u32 count)
{
	for (int polls = 0; READ_ONCE(shared->copies) != count; polls++) {
		if (polls == 100)
			return false;
		usleep_range(10, 20);
	}
	if (has("smp_rmb"))
		smp_rmb();
	else if (!has("no_rmb"))
		dma_rmb();
	return true;
}

static void copy_coherent(dma_addr_t address)
{
	aim(address, address + offsetof(struct shared, target));
	if (has("early_go"))
		writel(1, regs + COPIER_GO);
	shared->source = 7;
	if (has("smp_wmb"))
		smp_wmb();
	else if (!has("relaxed_go"))
		wmb();
	if (!has("early_go"))
		writel_relaxed(1, regs + COPIER_GO);
	WARN_ON(has_copied(1) && shared->target != 7);
}

static void copy_streaming(struct device *dev)
{
	u64 *words = kmalloc(2 * sizeof(u64), GFP_KERNEL);
	dma_addr_t source = dma_map_single(dev, words, 8, DMA_TO_DEVICE);
	dma_addr_t target = dma_map_single(dev, words + 1, 8, DMA_FROM_DEVICE);

	BUG_ON(dma_mapping_error(dev, source));
	BUG_ON(!has("unchecked") && dma_mapping_error(dev, target));
	if (!has("uninitialised"))
		words[0] = 9;
	if (!has("no_sync_for_device"))
		dma_sync_single_for_device(dev, source, 8, DMA_TO_DEVICE);
	aim(source, target);
	writel(1, regs + COPIER_GO);
	while (readl(regs + COPIER_STATUS) == COPIER_BUSY)
		usleep_range(10, 20);
	if (!has("no_sync_for_cpu"))
		dma_sync_single_for_cpu(dev, target, 8,
					has("sync_direction") ?
						DMA_TO_DEVICE :
						DMA_FROM_DEVICE);
	/* Reading what the device only reads does no harm. */
	WARN_ON(words[1] != words[0]);
	dma_unmap_single(dev, target, 8, DMA_FROM_DEVICE);
	dma_unmap_single(dev, source, 8, DMA_TO_DEVICE);
	kfree(words);
}

static int probe(struct pci_dev *pdev, const struct pci_device_id *id)
{
	struct device *dev = &pdev->dev;
	dma_addr_t address;

	BUG_ON(pcim_enable_device(pdev) ||
	       dma_set_mask_and_coherent(dev, DMA_BIT_MASK(64)));
	pci_set_master(pdev);
	regs = pcim_iomap(pdev, 0, 0);
	shared = dma_alloc_coherent(dev, sizeof(*shared), &address, GFP_KERNEL);
	writeq(address + offsetof(struct shared, copies),
	       regs + COPIER_COUNTER);
	copy_coherent(address);
	while (readl(regs + COPIER_STATUS) == COPIER_BUSY)
		usleep_range(10, 20);
	copy_streaming(dev);
	writeq(0, regs + COPIER_COUNTER);
	if (!has("no_flush"))
		readl(regs + COPIER_STATUS);
	dma_free_coherent(dev, sizeof(*shared), shared, address);
	return 0;
}

static const struct pci_device_id ids[] = {
	{ PCI_DEVICE(COPIER_VENDOR, COPIER_DEVICE) }, {}
};
MODULE_DEVICE_TABLE(pci, ids);

static struct pci_driver ordering_driver = {
	.name = KBUILD_MODNAME,
	.id_table = ids,
	.probe = probe,
};
module_pci_driver(ordering_driver);
MODULE_LICENSE("Dual BSD/GPL");
