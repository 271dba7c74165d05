// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A driver that rings before it has asked, so that only flags order it and its
 * device. Whatever goes wrong, its probe function just fails.
 */
// expect: explore --schedules 2000 --device model => clean
// expect: explore --schedules 2000 --device model --param bug=smp_wmb => warning
// expect: explore --schedules 2000 --device model --param bug=no_rmb => warning
// expect: explore --schedules 2000 --device model --param bug=plain_comparison => warning
// expect: explore --schedules 2000 --device model --param bug=short_deadline => warning
#include <linux/delay.h>
#include <linux/module.h>
#include <linux/pci.h>

#include "mailbox.h"

static char *bug = "";
module_param(bug, charp, 0);
#define has(name) (!strcmp(bug, name))

static bool is_late(unsigned long deadline)
{
	if (has("plain_comparison"))
		return jiffies > deadline;
	if (has("short_deadline"))
		return time_after(jiffies, (unsigned long)(u32)deadline);
	return time_after(jiffies, deadline);
}

static int ask(void __iomem *doorbell, u32 *words, dma_addr_t address)
{
	const bool weak_store = has("smp_wmb"), weak_load = has("no_rmb");
	const unsigned long deadline = jiffies + 100 * HZ;

	writeq(address, doorbell);
	words[MAILBOX_QUESTION] = 21;
	if (weak_store)
		smp_wmb();
	else
		dma_wmb();
	WRITE_ONCE(words[MAILBOX_ASKED], 1);
	do {
		if (is_late(deadline))
			return -ETIMEDOUT;
		writeq(address, doorbell);
		usleep_range(10, 20);
	} while (!READ_ONCE(words[MAILBOX_ANSWERED]));
	if (!weak_load)
		dma_rmb();
	return READ_ONCE(words[MAILBOX_ANSWER]) == 42 ? 0 : -EIO;
}

static int probe(struct pci_dev *pdev, const struct pci_device_id *id)
{
	const size_t bytes = MAILBOX_WORDS * sizeof(u32);
	dma_addr_t address;
	u32 *words;
	int error;

	BUG_ON(pcim_enable_device(pdev));
	pci_set_master(pdev);
	words = dma_alloc_coherent(&pdev->dev, bytes, &address, GFP_KERNEL);
	error = ask(pcim_iomap(pdev, 0, 0), words, address);
	pci_clear_master(pdev);
	dma_free_coherent(&pdev->dev, bytes, words, address);
	return error;
}

static const struct pci_device_id ids[] = {
	{ PCI_DEVICE(MAILBOX_VENDOR, MAILBOX_DEVICE) }, {}
};
MODULE_DEVICE_TABLE(pci, ids);

static struct pci_driver mailbox_driver = {
	.name = KBUILD_MODNAME,
	.id_table = ids,
	.probe = probe,
};
module_pci_driver(mailbox_driver);
MODULE_LICENSE("Dual BSD/GPL");
