/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/device.h>
#include <linux/dma-mapping.h>
#include <linux/dmapool.h>
#include <linux/interrupt.h>
#include <linux/io.h>
#include <linux/mod_devicetable.h>
#include <linux/pci_ids.h>
#include <linux/pci_regs.h>

#define PCIBIOS_SUCCESSFUL 0x00
#define PCIBIOS_DEVICE_NOT_FOUND 0x86
#define PCIBIOS_BAD_REGISTER_NUMBER 0x87
#define PCI_ERROR_RESPONSE (~0ULL)
#define PCI_POSSIBLE_ERROR(value) ((value) == (typeof(value))PCI_ERROR_RESPONSE)

enum {
	PCI_ERS_RESULT_NONE = 1,
	PCI_ERS_RESULT_CAN_RECOVER,
	PCI_ERS_RESULT_NEED_RESET,
	PCI_ERS_RESULT_DISCONNECT,
	PCI_ERS_RESULT_RECOVERED,
};

#define PCI_DEVFN(slot, function) (((slot)&0x1f) << 3 | ((function)&7))
#define PCI_SLOT(devfn) ((devfn) >> 3 & 0x1f)
#define PCI_FUNC(devfn) ((devfn)&7)

#define PCI_DEVICE_SUB(maker, model, submaker, submodel)               \
	.vendor = (maker), .device = (model), .subvendor = (submaker), \
	.subdevice = (submodel)
#define PCI_DEVICE(maker, model) \
	PCI_DEVICE_SUB(maker, model, PCI_ANY_ID, PCI_ANY_ID)
#define PCI_VDEVICE(maker, model) PCI_DEVICE(PCI_VENDOR_ID_##maker, model), 0, 0
#define PCI_DEVICE_CLASS(code, mask)           \
	.class = (code), .class_mask = (mask), \
	PCI_DEVICE(PCI_ANY_ID, PCI_ANY_ID)

#define to_pci_dev(device) container_of(device, struct pci_dev, dev)
#define pci_register_driver(driver) \
	__pci_register_driver(driver, THIS_MODULE, KBUILD_MODNAME)
#define module_pci_driver(driver) \
	module_driver(driver, pci_register_driver, pci_unregister_driver)

#define pci_name(pdev) dev_name(&(pdev)->dev)
#define pci_get_drvdata(pdev) dev_get_drvdata(&(pdev)->dev)
#define pci_set_drvdata(pdev, data) dev_set_drvdata(&(pdev)->dev, data)
#define pci_dev_put(pdev) put_device((pdev) ? &(pdev)->dev : NULL)
#define pci_dev_id(pdev) ((u16)((pdev)->bus->number << 8 | (pdev)->devfn))
#define pci_domain_nr(bus) ((void)(bus), 0)
#define pci_is_enabled(pdev) (atomic_read(&(pdev)->enable_cnt) > 0)
#define pci_is_pcie(pdev) ((pdev)->pcie_cap != 0)
#define pci_dev_is_disconnected(pdev) ((bool)pci_channel_offline(pdev))
#define pci_err(pdev, ...) dev_err(&(pdev)->dev, __VA_ARGS__)
#define pci_warn(pdev, ...) dev_warn(&(pdev)->dev, __VA_ARGS__)
#define pci_info(pdev, ...) dev_info(&(pdev)->dev, __VA_ARGS__)
#define pci_dbg(pdev, ...) dev_dbg(&(pdev)->dev, __VA_ARGS__)

#define pci_resource_start(pdev, bar) ((pdev)->resource[bar].start)
#define pci_resource_end(pdev, bar) ((pdev)->resource[bar].end)
#define pci_resource_flags(pdev, bar) ((pdev)->resource[bar].flags)
#define pci_resource_len(pdev, bar)                                            \
	(pci_resource_end(pdev, bar) ? resource_size(&(pdev)->resource[bar]) : \
				       0)

/* A device has only memory BARs, and only MSI-X. */
#define pci_enable_device_mem(pdev) pci_enable_device(pdev)
#define pci_request_mem_regions(pdev, name) pci_request_regions(pdev, name)
#define pci_release_mem_regions(pdev) pci_release_regions(pdev)
#define pci_ioremap_bar(pdev, bar) pci_iomap(pdev, bar, 0)
#define pci_ioremap_wc_bar(pdev, bar) pci_iomap(pdev, bar, 0)
#define pci_iomap_wc(pdev, bar, most) pci_iomap(pdev, bar, most)
#define pci_disable_msix(pdev) pci_free_irq_vectors(pdev)

#define pcie_capability_read_word(pdev, where, value) \
	pci_read_config_word(pdev, (pdev)->pcie_cap + (where), value)
#define pcie_capability_read_dword(pdev, where, value) \
	pci_read_config_dword(pdev, (pdev)->pcie_cap + (where), value)
#define pcie_capability_write_word(pdev, where, value) \
	pci_write_config_word(pdev, (pdev)->pcie_cap + (where), value)

static __always_inline struct pci_dev *pci_dev_get(struct pci_dev *pdev)
{
	if (pdev)
		get_device(&pdev->dev);
	return pdev;
}

static __always_inline int pci_request_region(struct pci_dev *pdev, int bar,
					      const char *name)
{
	return pci_request_selected_regions(pdev, 1 << bar, name);
}

static __always_inline void pci_release_region(struct pci_dev *pdev, int bar)
{
	pci_release_selected_regions(pdev, 1 << bar);
}

static __always_inline int pci_request_regions(struct pci_dev *pdev,
					       const char *name)
{
	return pci_request_selected_regions(pdev, 0x3f, name);
}

static __always_inline void pci_release_regions(struct pci_dev *pdev)
{
	pci_release_selected_regions(pdev, 0x3f);
}

static __always_inline int pci_select_bars(struct pci_dev *pdev,
					   unsigned long flags)
{
	int bars = 0;

	for (int bar = 0; bar < PCI_STD_NUM_BARS; bar++)
		if (pci_resource_flags(pdev, bar) & flags)
			bars |= 1 << bar;
	return bars;
}

static __always_inline int pci_enable_msix_exact(struct pci_dev *pdev,
						 struct msix_entry *entries,
						 int count)
{
	return min(pci_enable_msix_range(pdev, entries, count, count), 0);
}

static __always_inline u8 pci_find_capability(struct pci_dev *pdev, int id)
{
	if (id == PCI_CAP_ID_EXP)
		return pdev->pcie_cap;
	return id == PCI_CAP_ID_MSIX ? pdev->msix_cap : 0;
}

static __always_inline u16 pci_find_ext_capability(struct pci_dev *pdev, int id)
{
	u16 where = PCI_CFG_SPACE_SIZE;
	u32 header;

	/* The bound ends a list that loops. */
	for (int left = 480; left && where >= PCI_CFG_SPACE_SIZE; left--) {
		if (pci_read_config_dword(pdev, where, &header))
			break;
		if ((header & 0xffff) == id)
			return where;
		where = header >> 20 & 0xffc;
	}
	return 0;
}

static __always_inline u64 pci_get_dsn(struct pci_dev *pdev)
{
	u16 where = pci_find_ext_capability(pdev, PCI_EXT_CAP_ID_DSN);
	u32 low, high;

	if (!where)
		return 0;
	pci_read_config_dword(pdev, where + 4, &low);
	pci_read_config_dword(pdev, where + 8, &high);
	return (u64)high << 32 | low;
}

static __always_inline int
pcie_capability_clear_and_set_word(struct pci_dev *pdev, int where, u16 clear,
				   u16 set)
{
	u16 word;

	return pcie_capability_read_word(pdev, where, &word) ?:
		       pcie_capability_write_word(pdev, where,
						  (word & ~clear) | set);
}

#define pcie_capability_set_word(pdev, where, bits) \
	pcie_capability_clear_and_set_word(pdev, where, 0, bits)
#define pcie_capability_clear_word(pdev, where, bits) \
	pcie_capability_clear_and_set_word(pdev, where, bits, 0)

static __always_inline bool pcie_relaxed_ordering_enabled(struct pci_dev *pdev)
{
	u16 control;

	pcie_capability_read_word(pdev, PCI_EXP_DEVCTL, &control);
	return control & PCI_EXP_DEVCTL_RELAX_EN;
}

static __always_inline int pcie_get_readrq(struct pci_dev *pdev)
{
	u16 control;

	pcie_capability_read_word(pdev, PCI_EXP_DEVCTL, &control);
	return 128 << ((control & PCI_EXP_DEVCTL_READRQ) >> 12);
}

static __always_inline int pcibios_err_to_errno(int error)
{
	if (error <= 0)
		return error;
	return error == PCIBIOS_DEVICE_NOT_FOUND ? -ENODEV : -EFAULT;
}
