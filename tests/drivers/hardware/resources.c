// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// A driver that takes its regions, mappings and vectors in each of the ways there are, and gives them back early.
// expect: run --device model => clean
// expect: run --device model --param bug=free_unmanaged => warning
// expect: run --device model --param bug=remove_action_twice => warning
// expect: run --device model --param bug=release_part => warning
// expect: run --device model --param bug=unmap_twice => double-free
// expect: run --device model --param bug=map_twice => warning
#include <linux/io.h>
#include <linux/module.h>
#include <linux/pci.h>
#include <linux/slab.h>

#include "copier.h"

static char *bug = "";
module_param(bug, charp, 0);
#define has(name) (!strcmp(bug, name))

/* The name of each action that has run, in order. */
static char story[8];

static void tell(void *name)
{
	strlcat(story, name, sizeof(story));
}

static void memory_and_actions(struct device *dev)
{
	char *names = devm_kmemdup(dev, "a\0b\0c\0d", 8, GFP_KERNEL);
	char *copy = devm_kstrdup(dev, "copy", GFP_KERNEL);

	WARN_ON(strcmp(copy, "copy") || devm_kstrdup(dev, NULL, GFP_KERNEL));
	devm_kfree(dev, copy);
	if (has("free_unmanaged"))
		devm_kfree(dev, story);
	WARN_ON(devm_kmalloc(dev, 0, GFP_KERNEL) != ZERO_SIZE_PTR);
	devm_kfree(dev, ZERO_SIZE_PTR);

	for (int i = 0; i < 8; i += 2)
		WARN_ON(devm_add_action(dev, tell, names + i));
	devm_release_action(dev, tell, names + 2);
	devm_remove_action(dev, tell, names + 4);
	if (has("remove_action_twice"))
		devm_remove_action(dev, tell, names + 4);
}

static void by_address(struct pci_dev *pdev)
{
	resource_size_t start = pci_resource_start(pdev, 0);
	struct resource *half = request_mem_region(start, 0x800, "low");
	void __iomem *regs = ioremap(start, 0x800);
	void __iomem *length = pci_iomap_range(pdev, 0, COPIER_LENGTH, 4);

	WARN_ON(half->end != start + 0x7ff || strcmp(half->name, "low"));
	WARN_ON(request_mem_region(start + 0x7ff, 2, "across"));
	WARN_ON(pcim_request_region(pdev, 0, "whole") != -EBUSY);
	WARN_ON(pci_iomap_range(pdev, 0, COPIER_BAR_BYTES, 0));
	writeb(0x12, regs + COPIER_LENGTH);
	WARN_ON(readb(length) != 0x12);
	writew(0x3456, length);
	WARN_ON(readw(regs + COPIER_LENGTH) != 0x3456);
	pci_iounmap(pdev, length);
	iounmap(regs);
	if (has("unmap_twice"))
		iounmap(regs);
	if (has("release_part"))
		release_mem_region(start, 0x400);
	release_mem_region(start, 0x800);

	regs = devm_ioremap(&pdev->dev, start, 0x800);
	WARN_ON(readl(regs + COPIER_LENGTH) != 0x3456);
	devm_iounmap(&pdev->dev, regs);
}

static void by_bar(struct pci_dev *pdev)
{
	void __iomem *const *table = pcim_iomap_table(pdev);
	void __iomem *regs = pcim_iomap(pdev, 0, 0);

	WARN_ON(!regs || table[0] != regs || pcim_iomap(pdev, 1, 0));
	if (has("map_twice"))
		pcim_iounmap(pdev, pcim_iomap(pdev, 0, 0));
	pcim_iounmap(pdev, regs);
	WARN_ON(table[0] || pcim_iomap_regions(pdev, BIT(0), "table"));
	WARN_ON(PTR_ERR(pcim_iomap_region(pdev, 0, "again")) != -EBUSY);
	/* It ignores an address that is gone, and one that has a region. */
	pcim_iounmap(pdev, regs);
	pcim_iounmap(pdev, table[0]);
	WARN_ON(!table[0]);
	pcim_iounmap_regions(pdev, BIT(0));
	WARN_ON(IS_ERR(pcim_iomap_region(pdev, 0, "brief")));
	pcim_iounmap_regions(pdev, BIT(0));

	WARN_ON(IS_ERR(pcim_iomap_region(pdev, 0, "own")) || table[0]);
	WARN_ON(devm_request_mem_region(&pdev->dev, pci_resource_start(pdev, 0),
					4, "part"));
	WARN_ON(PTR_ERR(pcim_iomap_region(pdev, 1, "unused")) != -EINVAL);
	WARN_ON(pcim_request_region(pdev, 1, "unused"));
	WARN_ON(pcim_request_region(pdev, -1, "none") != -EINVAL);
}

static void vectors(struct pci_dev *pdev)
{
	struct msix_entry entries[3] = { { .entry = 0 },
					 { .entry = 1 },
					 { .entry = 1 } };

	WARN_ON(pci_msix_vec_count(pdev) != 2);
	/* A repeated entry counts even beyond those that the device has. */
	WARN_ON(pci_enable_msix_range(pdev, entries, 1, 3) != -EINVAL);
	entries[2].entry = 2;
	WARN_ON(pci_enable_msix_range(pdev, entries, 3, 3) != -ENOSPC);
	WARN_ON(pci_enable_msix_range(pdev, entries, 2, 1) != -ERANGE);
	WARN_ON(pci_enable_msix_range(pdev, entries, -2, -1) != -EINVAL);
	WARN_ON(pci_enable_msix_range(pdev, entries, -1, 3) != 2);
	WARN_ON(entries[1].vector != pci_irq_vector(pdev, 1) ||
		entries[2].vector);
	pci_disable_msix(pdev);
}

static u16 config_word(struct pci_dev *pdev, int where)
{
	u16 word;

	WARN_ON(pci_read_config_word(pdev, where, &word));
	return word;
}

static void saved_state(struct pci_dev *pdev)
{
	const int control = pdev->pcie_cap + PCI_EXP_DEVCTL;

	WARN_ON(pci_write_config_dword(pdev, PCI_VENDOR_ID, 0));
	WARN_ON(config_word(pdev, PCI_VENDOR_ID) != COPIER_VENDOR);
	WARN_ON(pci_write_config_word(pdev, 1, 0) !=
		PCIBIOS_BAD_REGISTER_NUMBER);
	pci_set_master(pdev);
	WARN_ON(pci_write_config_byte(pdev, PCI_CACHE_LINE_SIZE, 16));
	WARN_ON(pci_write_config_word(pdev, control, 0x5810));
	WARN_ON(pci_save_state(pdev));

	pci_write_config_byte(pdev, PCI_CACHE_LINE_SIZE, 8);
	pci_write_config_word(pdev, control, 0x2810);
	WARN_ON(pcie_flr(pdev) || config_word(pdev, PCI_COMMAND));
	pci_restore_state(pdev);
	WARN_ON(config_word(pdev, PCI_COMMAND) !=
		(PCI_COMMAND_MEMORY | PCI_COMMAND_MASTER));
	WARN_ON(config_word(pdev, PCI_CACHE_LINE_SIZE) != 16);
	WARN_ON(config_word(pdev, control) != 0x5810);
}

static int card_probe(struct pci_dev *pdev, const struct pci_device_id *id)
{
	WARN_ON(pcim_enable_device(pdev));
	memory_and_actions(&pdev->dev);
	by_address(pdev);
	by_bar(pdev);
	vectors(pdev);
	saved_state(pdev);
	return 0;
}

static struct pci_driver card_driver = {
	.name = "card",
	.id_table =
		(struct pci_device_id[]){
			{ PCI_DEVICE(COPIER_VENDOR, COPIER_DEVICE) }, {} },
	.probe = card_probe,
};

static int __init resources_init(void)
{
	return pci_register_driver(&card_driver);
}

static void __exit resources_exit(void)
{
	pci_unregister_driver(&card_driver);
	WARN_ON(strcmp(story, "bda"));
}

module_init(resources_init);
module_exit(resources_exit);
MODULE_LICENSE("Dual BSD/GPL");
