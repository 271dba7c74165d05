// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// An Ethernet driver that takes everything through devres, and a second driver on its auxiliary device.
// expect: explore --schedules 100 --jobs 1 --device model => clean
// expect: run --engine threaded --device model => clean
// expect: run --faults --device model => clean
// expect: run --device model --param bug=keep_auxiliary => use-after-free, ...
// expect: run --device model --param bug=keep_netdev => crash
// expect: run --device model --param bug=keep_block => leak
// expect: run --device model --param bug=keep_module => leak
// expect: run --device model --param bug=keep_hint => warning
// expect: run --device model --param bug=free_managed => double-free
// expect: run --device model --param bug=disable_managed => warning
// expect: run --device model --param bug=reset_in_probe => deadlock
// expect: run --device model --param bug=model_index => crash
// expect: explore --schedules 300 --jobs 1 --device model --param bug=sync_under_lock => deadlock
#include <linux/auxiliary_bus.h>
#include <linux/etherdevice.h>
#include <linux/inetdevice.h>
#include <linux/module.h>
#include <linux/pci.h>
#include <linux/rtnetlink.h>
#include <verbsim/devices.h>
#include <verbsim/faults.h>

#include "copier.h"

static char *bug = "";
module_param(bug, charp, 0);
#define has(name) (!strcmp(bug, name))
#define EXPECT(condition) WARN_ON(!(condition) && !verbsim_fault_struck())

struct port {
	void __iomem *regs;
	struct mutex lock;
	struct completion rang;
	int irq;
	int opened;
};

struct part {
	struct auxiliary_device adev;
	struct net_device *netdev;
};

static struct pci_dev *card;
static struct net_device *card_netdev;
/* A letter for each callback, in order. */
static char story[16];

static void tell(char letter)
{
	story[strlen(story)] = letter;
}

static int port_open(struct net_device *netdev)
{
	struct port *port = netdev_priv(netdev);

	ASSERT_RTNL();
	port->opened++;
	netif_carrier_on(netdev);
	return 0;
}

static int port_stop(struct net_device *netdev)
{
	struct port *port = netdev_priv(netdev);

	WARN_ON(--port->opened);
	return 0;
}

static netdev_tx_t port_transmit(struct sk_buff *skb, struct net_device *dev)
{
	kfree_skb(skb);
	return NETDEV_TX_OK;
}

static const struct net_device_ops port_ops = {
	.ndo_start_xmit = port_transmit,
	.ndo_open = port_open,
	.ndo_stop = port_stop,
	.ndo_validate_addr = eth_validate_addr,
};

static irqreturn_t alarm_thread(int irq, void *cookie)
{
	struct port *port = cookie;

	mutex_lock(&port->lock);
	complete(&port->rang);
	mutex_unlock(&port->lock);
	return IRQ_HANDLED;
}

static void check_configuration(struct pci_dev *pdev)
{
	u16 word;
	u8 byte;

	EXPECT(!strcmp(pci_name(pdev), "0000:01:00.0"));
	EXPECT(!pci_read_config_word(pdev, PCI_DEVICE_ID, &word) &&
	       word == COPIER_DEVICE);
	EXPECT(!pci_read_config_byte(pdev, PCI_REVISION_ID, &byte) &&
	       byte == 7);
	EXPECT(!pci_read_config_word(pdev, PCI_COMMAND, &word) &&
	       word == (PCI_COMMAND_MEMORY | PCI_COMMAND_MASTER));
	EXPECT(pci_read_config_word(pdev, 1, &word) ==
	       PCIBIOS_BAD_REGISTER_NUMBER);
	EXPECT(pci_find_ext_capability(pdev, PCI_EXT_CAP_ID_VNDR) == 0x100);
	EXPECT(pci_resource_len(pdev, 0) == COPIER_BAR_BYTES &&
	       !pci_resource_len(pdev, 1));
	EXPECT(pci_request_region(pdev, 0, "again") == -EBUSY);
	EXPECT(pci_alloc_irq_vectors(pdev, 3, 4, PCI_IRQ_MSIX) == -ENOSPC);
	EXPECT(pci_alloc_irq_vectors(pdev, 1, 1, PCI_IRQ_MSI) == -EINVAL);
	EXPECT(pci_alloc_irq_vectors(pdev, 2, 1, PCI_IRQ_ALL_TYPES) == -ERANGE);
}

/* An interrupt that comes while the line is disabled waits. */
static void check_alarm(struct port *port)
{
	disable_irq(port->irq);
	reinit_completion(&port->rang);
	writel(10, port->regs + COPIER_ALARM);
	EXPECT(!wait_for_completion_timeout(&port->rang, 2));
	enable_irq(port->irq);
	if (has("sync_under_lock")) {
		mutex_lock(&port->lock);
		synchronize_irq(port->irq);
		mutex_unlock(&port->lock);
	}
	EXPECT(wait_for_completion_timeout(&port->rang, HZ));
}

static int check_pool(struct device *dev)
{
	struct dma_pool *pool = dmam_pool_create("blocks", dev, 40, 64, 0);
	dma_addr_t address;
	u8 *block = pool ? dma_pool_zalloc(pool, GFP_KERNEL, &address) : NULL;

	if (!block)
		return -ENOMEM;
	WARN_ON(address % 64 || block[39]);
	if (!has("keep_block"))
		dma_pool_free(pool, block, address);
	return 0;
}

static void release_part(struct device *dev)
{
	kfree(container_of(dev, struct part, adev.dev));
}

static void remove_part(void *adev)
{
	if (has("keep_auxiliary"))
		return;
	auxiliary_device_delete(adev);
	auxiliary_device_uninit(adev);
}

static int add_part(struct device *dev, struct net_device *netdev)
{
	struct part *part = kzalloc(sizeof(*part), GFP_KERNEL);
	int error;

	if (!part)
		return -ENOMEM;
	part->netdev = netdev;
	part->adev.name = "rdma";
	part->adev.dev.parent = dev;
	part->adev.dev.release = release_part;
	WARN_ON(auxiliary_device_init(&part->adev));
	error = auxiliary_device_add(&part->adev);
	if (error) {
		auxiliary_device_uninit(&part->adev);
		return error;
	}
	return devm_add_action_or_reset(dev, remove_part, &part->adev);
}

static int card_probe(struct pci_dev *pdev, const struct pci_device_id *id)
{
	struct device *dev = &pdev->dev;
	struct net_device *netdev =
		devm_alloc_etherdev(dev, sizeof(struct port));
	struct port *port;
	char *name;
	u64 mac;
	int error;

	if (!netdev)
		return -ENOMEM;
	port = netdev_priv(netdev);
	init_completion(&port->rang);
	error = devm_mutex_init(dev, &port->lock) ?:
			pcim_enable_device(pdev)  ?:
			pcim_iomap_regions(pdev, BIT(0), "managed");
	if (error)
		return error;
	port->regs = pcim_iomap_table(pdev)[0];
	pci_set_master(pdev);
	check_configuration(pdev);
	writel(5, port->regs + COPIER_LENGTH);
	if (has("reset_in_probe"))
		pci_reset_function(pdev);
	EXPECT(!pci_reset_function_locked(pdev) &&
	       !readl(port->regs + COPIER_LENGTH));
	if (has("model_index"))
		readl(port->regs + COPIER_HISTORY);

	name = devm_kasprintf(dev, GFP_KERNEL, "alarm@%s", pci_name(pdev));
	error = name ? pci_alloc_irq_vectors(pdev, 2, 2, PCI_IRQ_ALL_TYPES) :
		       -ENOMEM;
	if (error < 0)
		return error;
	port->irq = pci_irq_vector(pdev, 1);
	error = devm_request_threaded_irq(dev, port->irq, NULL, alarm_thread, IRQF_ONESHOT, name, port) ?:
			check_pool(dev);
	if (error)
		return error;
	irq_update_affinity_hint(port->irq, cpumask_of(1));
	if (!has("keep_hint"))
		irq_update_affinity_hint(port->irq, NULL);
	check_alarm(port);
	if (has("free_managed"))
		kfree(name);

	mac = readq(port->regs + COPIER_MAC);
	eth_hw_addr_set(netdev, (u8 *)&mac);
	SET_NETDEV_DEV(netdev, dev);
	netdev->netdev_ops = &port_ops;
	netif_carrier_off(netdev);
	error = has("keep_netdev") ? register_netdev(netdev) :
				     devm_register_netdev(dev, netdev);
	if (error)
		return error;
	card = pdev;
	card_netdev = netdev;
	return add_part(dev, netdev);
}

static void card_remove(struct pci_dev *pdev)
{
	if (has("disable_managed"))
		pci_disable_device(pdev);
	tell('R');
}

static void card_shutdown(struct pci_dev *pdev)
{
	tell('S');
}

static int part_probe(struct auxiliary_device *adev,
		      const struct auxiliary_device_id *id)
{
	WARN_ON(strcmp(dev_name(&adev->dev), "managed.rdma.0") ||
		id->driver_data != 2);
	WARN_ON(!try_module_get(THIS_MODULE));
	if (!has("keep_module"))
		module_put(THIS_MODULE);
	tell('p');
	return 0;
}

static void part_remove(struct auxiliary_device *adev)
{
	tell('r');
}

static void part_shutdown(struct auxiliary_device *adev)
{
	tell('s');
}

static struct pci_driver card_driver = {
	.name = "card",
	.id_table =
		(struct pci_device_id[]){
			{ PCI_DEVICE(COPIER_VENDOR, 1) },
			{ PCI_DEVICE_CLASS(PCI_CLASS_NETWORK_ETHERNET << 8,
					   ~0) },
			{} },
	.probe = card_probe,
	.remove = card_remove,
	.shutdown = card_shutdown,
};

static struct auxiliary_driver part_driver = {
	.id_table = (struct auxiliary_device_id[]){ { "managed.rd", 1 },
						    { "managed.rdma", 2 },
						    {} },
	.probe = part_probe,
	.remove = part_remove,
	.shutdown = part_shutdown,
};

static int __init managed_init(void)
{
	int error = auxiliary_driver_register(&part_driver);

	if (error)
		return error;
	error = pci_register_driver(&card_driver);
	if (error)
		auxiliary_driver_unregister(&part_driver);
	return error;
}

static void __exit managed_exit(void)
{
	struct net_device *found =
		__ip_dev_find(&init_net, htonl(0xc0000201), false);

	WARN_ON(try_module_get(THIS_MODULE));
	if (!verbsim_fault_struck()) {
		/* It has taken the place of eth0, and has been brought up. */
		WARN_ON(found != card_netdev || strcmp(found->name, "eth0"));
		WARN_ON(!netif_running(found) || !netif_carrier_ok(found));
		verbsim_shutdown(&card->dev);
	}
	pci_unregister_driver(&card_driver);
	auxiliary_driver_unregister(&part_driver);
	EXPECT(*bug || !strcmp(story, "psSRr"));
}

module_init(managed_init);
module_exit(managed_exit);
MODULE_LICENSE("Dual BSD/GPL");
