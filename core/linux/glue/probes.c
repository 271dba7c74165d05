// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A run has no verdict on a PCI driver that met no card, or whose probe failed, so the glue stands before each probe. */
#include <linux/pci.h>

#include "glue.h"

void verbsim_expect_card(const struct pci_driver *driver, const char *name);
void verbsim_note_probe(const struct pci_driver *driver, const char *card,
			int status);
/* Linux's own __pci_register_driver(), which Kbuild.mk renames. */
typeof(__pci_register_driver) register_with_pci_core;

/* No firmware describes a device here, so the driver's own function can be kept in place of that table. */
static int probe_and_note(struct pci_dev *dev, const struct pci_device_id *id)
{
	const struct pci_driver *driver = dev->driver;
	typeof(driver->probe) probe = (void *)driver->driver.of_match_table;
	int status = probe ? probe(dev, id) : 0;

	verbsim_note_probe(driver, pci_name(dev), status);
	return status;
}

int __pci_register_driver(struct pci_driver *driver, struct module *owner,
			  const char *module)
{
	verbsim_expect_card(driver, driver->name ?: module);
	if (driver->probe != probe_and_note) {
		driver->driver.of_match_table = (void *)driver->probe;
		driver->probe = probe_and_note;
	}
	return register_with_pci_core(driver, owner, module);
}
