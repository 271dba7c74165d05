// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A run has no verdict on a driver that met no device, or whose probe failed, so the glue stands before each probe. */
#include <linux/auxiliary_bus.h>
#include <linux/pci.h>

#include "../../abi/registrations.h"
#include "glue.h"

/* Linux's own, which Kbuild.mk renames. */
typeof(__pci_register_driver) register_with_pci_core;
typeof(__auxiliary_driver_register) register_with_auxiliary_bus;

static const char advice[] =
	"Give it a hardware model that its table of ids matches, or load the module that makes its device.";

/* No firmware describes a device here, so the driver's own function can be kept in place of that table. */
static int probe_and_note(struct device *dev, void *own, const void *id)
{
	const struct device_driver *driver = dev->driver;
	int (*probe)(void *own, const void *id) =
		(void *)driver->of_match_table;
	int status = probe ? probe(own, id) : 0;

	verbsim_note_probe(driver, dev_name(dev), status);
	return status;
}

#define STAND_BEFORE(own, stand_in, module)                              \
	({                                                               \
		verbsim_expect_device(&own->driver, "driver",            \
				      own->name ?: module, advice);      \
		if (own->probe != stand_in)                              \
			own->driver.of_match_table = (void *)own->probe; \
		own->probe = stand_in;                                   \
	})

static int probe_card(struct pci_dev *dev, const struct pci_device_id *id)
{
	return probe_and_note(&dev->dev, dev, id);
}

int __pci_register_driver(struct pci_driver *driver, struct module *owner,
			  const char *module)
{
	STAND_BEFORE(driver, probe_card, module);
	return register_with_pci_core(driver, owner, module);
}

static int probe_auxiliary(struct auxiliary_device *dev,
			   const struct auxiliary_device_id *id)
{
	return probe_and_note(&dev->dev, dev, id);
}

int __auxiliary_driver_register(struct auxiliary_driver *driver,
				struct module *owner, const char *module)
{
	/* Linux refuses one that has no probe function. */
	if (driver->probe)
		STAND_BEFORE(driver, probe_auxiliary, module);
	return register_with_auxiliary_bus(driver, owner, module);
}
