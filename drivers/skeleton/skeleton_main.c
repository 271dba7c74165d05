// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The PCI driver: brings a device up, and takes it down in reverse. */
#include <linux/module.h>

#include "skeleton.h"

static int skeleton_pci_init(struct skeleton_dev *dev)
{
	struct pci_dev *pdev = dev->pdev;
	int err;

	err = pci_enable_device(pdev);
	if (err)
		return err;

	err = pci_request_regions(pdev, KBUILD_MODNAME);
	if (err)
		goto err_disable;

	dev->regs = pci_iomap(pdev, SKELETON_REG_BAR, 0);
	if (!dev->regs) {
		err = -ENOMEM;
		goto err_release;
	}

	dev->doorbells = pci_iomap(pdev, SKELETON_DB_BAR, PAGE_SIZE);
	if (!dev->doorbells) {
		err = -ENOMEM;
		goto err_unmap_regs;
	}

	err = dma_set_mask_and_coherent(&pdev->dev, DMA_BIT_MASK(64));
	if (err)
		goto err_unmap_doorbells;
	dma_set_max_seg_size(&pdev->dev, UINT_MAX);

	/* After a kexec it may still be running, on memory that is ours now. */
	err = skeleton_reset(dev);
	if (err)
		goto err_unmap_doorbells;

	return 0;

err_unmap_doorbells:
	pci_iounmap(pdev, dev->doorbells);
err_unmap_regs:
	pci_iounmap(pdev, dev->regs);
err_release:
	pci_release_regions(pdev);
err_disable:
	pci_disable_device(pdev);
	return err;
}

static void skeleton_pci_cleanup(struct skeleton_dev *dev)
{
	pci_iounmap(dev->pdev, dev->doorbells);
	pci_iounmap(dev->pdev, dev->regs);
	pci_release_regions(dev->pdev);
	pci_disable_device(dev->pdev);
}

static int skeleton_query_caps(struct skeleton_dev *dev)
{
	struct skeleton_cmd cmd = { .opcode = SKELETON_CMD_QUERY_CAPS };
	int err;

	err = skeleton_cmd_run(dev, &cmd);
	if (err)
		return err;

	dev->caps = cmd.caps;
	return 0;
}

static int skeleton_probe(struct pci_dev *pdev, const struct pci_device_id *id)
{
	struct skeleton_dev *dev;
	int err;

	dev = ib_alloc_device(skeleton_dev, ibdev);
	if (!dev)
		return -ENOMEM;

	dev->pdev = pdev;
	pci_set_drvdata(pdev, dev);
	ida_init(&dev->pdns);
	ida_init(&dev->db_pages);
	xa_init_flags(&dev->cqs, XA_FLAGS_ALLOC);
	xa_init_flags(&dev->qps, XA_FLAGS_ALLOC);
	skeleton_health_init(dev);

	err = skeleton_pci_init(dev);
	if (err)
		goto err_dealloc;

	err = skeleton_cmdq_init(dev);
	if (err)
		goto err_pci;

	err = skeleton_eqs_init(dev);
	if (err)
		goto err_cmdq;

	skeleton_start(dev);

	err = skeleton_query_caps(dev);
	if (err)
		goto err_stop;

	err = skeleton_register(dev);
	if (err)
		goto err_stop;

	return 0;

err_stop:
	skeleton_stop(dev);
	skeleton_eqs_cleanup(dev);
err_cmdq:
	skeleton_cmdq_cleanup(dev);
err_pci:
	skeleton_pci_cleanup(dev);
err_dealloc:
	ib_dealloc_device(&dev->ibdev);
	return err;
}

static void skeleton_remove(struct pci_dev *pdev)
{
	struct skeleton_dev *dev = pci_get_drvdata(pdev);

	/* If the card has been pulled, consumers should not wait for it. */
	skeleton_check_status(dev);

	skeleton_unregister(dev);
	skeleton_stop(dev);
	skeleton_eqs_cleanup(dev);
	skeleton_cmdq_cleanup(dev);
	skeleton_pci_cleanup(dev);

	WARN_ON(!xa_empty(&dev->qps));
	WARN_ON(!xa_empty(&dev->cqs));
	WARN_ON(!ida_is_empty(&dev->db_pages));
	WARN_ON(!ida_is_empty(&dev->pdns));
	ib_dealloc_device(&dev->ibdev);
}

static void skeleton_shutdown(struct pci_dev *pdev)
{
	skeleton_fail(pci_get_drvdata(pdev), "the system is going down");
}

static const struct pci_device_id skeleton_pci_ids[] = {
	{ PCI_DEVICE(SKELETON_PCI_VENDOR, SKELETON_PCI_DEVICE) },
	{},
};
MODULE_DEVICE_TABLE(pci, skeleton_pci_ids);

static struct pci_driver skeleton_pci_driver = {
	.name = KBUILD_MODNAME,
	.id_table = skeleton_pci_ids,
	.probe = skeleton_probe,
	.remove = skeleton_remove,
	.shutdown = skeleton_shutdown,
};
module_pci_driver(skeleton_pci_driver);

MODULE_DESCRIPTION("Driver for the skeleton RoCE adapter");
MODULE_LICENSE("Dual BSD/GPL");
