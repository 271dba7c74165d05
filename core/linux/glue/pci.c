// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The cards, under Linux's own PCI core. Each is the one function of a root bus. */
#include <linux/pci.h>
#include <linux/slab.h>

#include "cards.h"
#include "drivers/pci/pci.h"

SIMULATED(int, pci_read_config_byte, void *, int, u8 *);
SIMULATED(int, pci_read_config_word, void *, int, u16 *);
SIMULATED(int, pci_read_config_dword, void *, int, u32 *);
SIMULATED(int, pci_write_config_byte, void *, int, u8);
SIMULATED(int, pci_write_config_word, void *, int, u16);
SIMULATED(int, pci_write_config_dword, void *, int, u32);
SIMULATED(int, pci_enable_device, void *);
SIMULATED(void, pci_disable_device, void *);

/* It is never freed. */
struct card {
	void *function;
	unsigned int number;
	struct pci_dev *dev;
	struct pci_sysdata sysdata;
	struct pci_bus bus;
	struct pci_host_bridge bridge;
};

static struct card *cards[MOST_INTERFACES];

static struct card *card_on(const struct pci_bus *bus)
{
	return container_of(bus, struct card, bus);
}

void *function_of(const struct pci_dev *dev)
{
	return card_on(dev->bus)->function;
}

int card_above(const struct device *dev)
{
	while (dev && !dev_is_pci(dev))
		dev = dev->parent;
	return dev ? card_on(to_pci_dev(dev)->bus)->number : -1;
}

/* Linux's accessors take only as much of *@value as they asked for. */
static int read_config(struct pci_bus *bus, unsigned int devfn, int where,
		       int size, u32 *value)
{
	void *function = card_on(bus)->function;

	*value = 0;
	if (devfn)
		return PCIBIOS_DEVICE_NOT_FOUND;
	if (size == 1)
		return sim_pci_read_config_byte(function, where, (u8 *)value);
	return size == 2 ?
		       sim_pci_read_config_word(function, where, (u16 *)value) :
		       sim_pci_read_config_dword(function, where, value);
}

static int write_config(struct pci_bus *bus, unsigned int devfn, int where,
			int size, u32 value)
{
	void *function = card_on(bus)->function;

	if (devfn)
		return PCIBIOS_DEVICE_NOT_FOUND;
	if (size == 1)
		return sim_pci_write_config_byte(function, where, value);
	return size == 2 ? sim_pci_write_config_word(function, where, value) :
			   sim_pci_write_config_dword(function, where, value);
}

static struct pci_ops config_ops = { .read = read_config,
				     .write = write_config };

int pcibios_enable_device(struct pci_dev *dev, int bars)
{
	return sim_pci_enable_device(function_of(dev));
}

void pcibios_disable_device(struct pci_dev *dev)
{
	sim_pci_disable_device(function_of(dev));
}

/* A bus never goes. */
struct pci_bus *pci_bus_get(struct pci_bus *bus)
{
	return bus;
}

struct pci_host_bridge *pci_find_host_bridge(struct pci_bus *bus)
{
	return &card_on(bus)->bridge;
}

struct device *pci_get_host_bridge_device(struct pci_dev *dev)
{
	return dev->bus->bridge;
}
CONSTANT(pci_put_host_bridge_device, 0);

/* A card has no INTx line, and none of these capabilities. */
CONSTANT(pci_assign_irq, 0);
CONSTANT(pcibios_alloc_irq, 0);
CONSTANT(pcibios_free_irq, 0);
CONSTANT(pci_allocate_vc_save_buffers, 0);
CONSTANT(pci_save_vc_state, 0);
CONSTANT(pci_restore_vc_state, 0);
CONSTANT(pci_restore_rebar_state, 0);
CONSTANT(pci_save_ltr_state, 0);
CONSTANT(pci_restore_ltr_state, 0);
CONSTANT(pci_save_aspm_l1ss_state, 0);
CONSTANT(pci_restore_aspm_l1ss_state, 0);

/* libibverbs chooses a provider by it. */
static ssize_t modalias_show(struct device *dev,
			     struct device_attribute *attribute, char *text)
{
	const struct pci_dev *card = to_pci_dev(dev);

	return sysfs_emit(text, "pci:v%08Xd%08Xsv%08Xsd%08Xbc%02Xsc%02Xi%02X\n",
			  card->vendor, card->device, card->subsystem_vendor,
			  card->subsystem_device, (u8)(card->class >> 16),
			  (u8)(card->class >> 8), (u8)card->class);
}
static DEVICE_ATTR_RO(modalias);

static struct attribute *card_attrs[] = { &dev_attr_modalias.attr, NULL };
static const struct attribute_group card_group = { .attrs = card_attrs };

/* In place of pci-sysfs.c. Linux declares the first two as arrays of unknown size. */
const struct attribute_group *
	card_groups[] __asm__("pci_dev_groups") = { &card_group, NULL };
const struct attribute_group *bus_groups[] __asm__("pci_bus_groups") = { NULL };
const struct attribute_group *
	type_groups[] __asm__("pci_dev_attr_groups") = { NULL };
__weak const struct device_type card_type __asm__("pci_dev_type");

static void release_card(struct device *dev)
{
	pci_free_cap_save_buffers(to_pci_dev(dev));
	kfree(to_pci_dev(dev));
}

static void read_identity(struct pci_dev *dev)
{
	u32 class_and_revision;

	pci_read_config_word(dev, PCI_VENDOR_ID, &dev->vendor);
	pci_read_config_word(dev, PCI_DEVICE_ID, &dev->device);
	pci_read_config_word(dev, PCI_SUBSYSTEM_VENDOR_ID,
			     &dev->subsystem_vendor);
	pci_read_config_word(dev, PCI_SUBSYSTEM_ID, &dev->subsystem_device);
	pci_read_config_dword(dev, PCI_CLASS_REVISION, &class_and_revision);
	dev->class = class_and_revision >> 8;
	dev->revision = class_and_revision;
	dev->cfg_size = PCI_CFG_SPACE_EXP_SIZE;
	set_pcie_port_type(dev);
	dev->msix_cap = pci_find_capability(dev, PCI_CAP_ID_MSIX);
	pci_allocate_cap_save_buffers(dev);
	pci_init_reset_methods(dev);
}

static struct card *make_root_bus(const struct verbsim_card *description)
{
	struct card *card = verbsim_allocate(sizeof(*card));

	card->function = description->function;
	card->number = description->number;
	card->bus = (struct pci_bus){ .number = card->number + 1,
				      .ops = &config_ops,
				      .sysdata = &card->sysdata,
				      .bridge = &card->bridge.dev };
	card->bridge.bus = &card->bus;
	INIT_LIST_HEAD(&card->bus.children);
	INIT_LIST_HEAD(&card->bus.devices);
	INIT_LIST_HEAD(&card->bus.slots);
	device_initialize(&card->bridge.dev);
	return card;
}

static void enumerate_card(const struct verbsim_card *description)
{
	struct card *card = make_root_bus(description);
	struct pci_dev *dev = pci_alloc_dev(&card->bus);

	cards[card->number] = card;
	card->dev = dev;
	dev->error_state = pci_channel_io_normal;
	dev->sysdata = &card->sysdata;
	dev->dma_mask = DMA_BIT_MASK(32);
	dev->dev.bus = &pci_bus_type;
	dev->dev.release = release_card;
	dev->dev.dma_mask = &dev->dma_mask;
	dev->dev.coherent_dma_mask = DMA_BIT_MASK(32);
	dev->dev.dma_parms = &dev->dma_parms;
	dev->dma_parms = (struct device_dma_parameters){
		.max_segment_size = SZ_64K, .segment_boundary_mask = U32_MAX
	};
	device_initialize(&dev->dev);
	dev_set_name(&dev->dev, "0000:%02x:00.0", card->bus.number);
	read_identity(dev);
	for (int bar = 0; bar < PCI_STD_NUM_BARS; bar++) {
		if (description->bars[bar].size)
			dev->resource[bar] =
				(struct resource)DEFINE_RES_MEM_NAMED(
					description->bars[bar].start,
					description->bars[bar].size,
					pci_name(dev));
	}
#ifdef PCI_DEV_ALLOW_BINDING
	pci_dev_allow_binding(dev);
#else
	dev->match_driver = true;
#endif
	WARN_ON(device_add(&dev->dev));
}

/* The card may be pulled out meanwhile. */
static void add_card(const struct verbsim_card *description)
{
	pci_lock_rescan_remove();
	allocations_are_spared = true;
	enumerate_card(description);
	allocations_are_spared = false;
	pci_unlock_rescan_remove();
}

static DEFINE_SPINLOCK(card_lock);

static void disconnect_card(unsigned int number)
{
	spin_lock(&card_lock);
	if (cards[number]->dev)
		WRITE_ONCE(cards[number]->dev->error_state,
			   pci_channel_io_perm_failure);
	spin_unlock(&card_lock);
}

static void remove_card(unsigned int number)
{
	struct pci_dev *dev = cards[number]->dev;

	pci_lock_rescan_remove();
	device_release_driver(&dev->dev);
	device_del(&dev->dev);
	pci_unlock_rescan_remove();
	spin_lock(&card_lock);
	cards[number]->dev = NULL;
	spin_unlock(&card_lock);
	put_device(&dev->dev);
}

static int shut_down(struct device *dev, void *unused)
{
	device_for_each_child_reverse(dev, NULL, shut_down);
	device_lock(dev);
	if (dev->bus && dev->bus->shutdown)
		dev->bus->shutdown(dev);
	else if (dev->driver && dev->driver->shutdown)
		dev->driver->shutdown(dev);
	device_unlock(dev);
	return 0;
}

void verbsim_shutdown(struct device *dev)
{
	shut_down(dev, NULL);
}

static int __init attach_bus(void)
{
	static const struct verbsim_pci_bus bus = { add_card, disconnect_card,
						    remove_card };

	verbsim_pci_attach(&bus);
	return 0;
}
subsys_initcall(attach_bus);
