// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A card's MSI-X vectors, and their handlers. */
#include <linux/interrupt.h>
#include <linux/pci.h>

#include "cards.h"

/* The simulated kernel takes these as they are. */
static_assert(IRQF_SHARED == 0x80 && IRQF_NO_AUTOEN == 0x80000 &&
	      IRQ_WAKE_THREAD == 2 && PCI_IRQ_MSIX == 4);

SIMULATED(int, pci_alloc_irq_vectors, void *, unsigned int, unsigned int,
	  unsigned int);
SIMULATED(int, pci_enable_msix_range, void *, struct msix_entry *, int, int);
SIMULATED(void, pci_free_irq_vectors, void *);
SIMULATED(int, pci_irq_vector, void *, unsigned int);
SIMULATED(int, pci_msix_vec_count, void *);
SIMULATED(int, request_irq, unsigned int, irq_handler_t, unsigned long,
	  const char *, void *);
SIMULATED(int, request_threaded_irq, unsigned int, irq_handler_t, irq_handler_t,
	  unsigned long, const char *, void *);

void pci_free_irq_vectors(struct pci_dev *dev)
{
	sim_pci_free_irq_vectors(function_of(dev));
	dev->msix_enabled = false;
}
ALIAS(pci_disable_msix, pci_free_irq_vectors);

static void free_managed_vectors(void *dev)
{
	pci_free_irq_vectors(dev);
}

/* @count is a number of vectors, or an error. */
static int note_vectors(struct pci_dev *dev, int count)
{
	if (count < 0)
		return count;
	dev->msix_enabled = true;
	return (pci_is_managed(dev) ? devm_add_action_or_reset(&dev->dev, free_managed_vectors, dev) : 0) ?:
		       count;
}

static __used int allocate_vectors(struct pci_dev *dev, unsigned int least,
				   unsigned int most, unsigned int flags)
{
	return note_vectors(dev, sim_pci_alloc_irq_vectors(function_of(dev),
							   least, most, flags));
}
ALIAS(pci_alloc_irq_vectors, allocate_vectors);
ALIAS(pci_alloc_irq_vectors_affinity, allocate_vectors);

int pci_enable_msix_range(struct pci_dev *dev, struct msix_entry *entries,
			  int least, int most)
{
	return note_vectors(dev,
			    sim_pci_enable_msix_range(function_of(dev), entries,
						      least, most));
}

int pci_irq_vector(struct pci_dev *dev, unsigned int number)
{
	return sim_pci_irq_vector(function_of(dev), number);
}

int pci_msix_vec_count(struct pci_dev *dev)
{
	return sim_pci_msix_vec_count(function_of(dev));
}

/* A card has no plain MSI, and its vectors outlast a reset. */
CONSTANT(pci_enable_msi, -EINVAL);
CONSTANT(pci_msi_vec_count, -EINVAL);
CONSTANT(pci_disable_msi, 0);
CONSTANT(pci_restore_msi_state, 0);

/* An interrupt lands on any CPU. */
const struct cpumask *pci_irq_get_affinity(struct pci_dev *dev, int number)
{
	return pci_irq_vector(dev, number) > 0 ? cpu_possible_mask : NULL;
}

/* request_irq() is inline, and a report should name the function that the driver called. */
int request_threaded_irq(unsigned int irq, irq_handler_t handler,
			 irq_handler_t thread, unsigned long flags,
			 const char *name, void *cookie)
{
	return thread ? sim_request_threaded_irq(irq, handler, thread, flags,
						 name, cookie) :
			sim_request_irq(irq, handler, flags, name, cookie);
}

FORWARD(free_irq, free_irq);
FORWARD(synchronize_irq, synchronize_irq);
FORWARD(synchronize_hardirq, synchronize_hardirq);
FORWARD(disable_irq, disable_irq);
FORWARD(disable_irq_nosync, disable_irq_nosync);
FORWARD(enable_irq, enable_irq);
FORWARD(irq_set_affinity, irq_set_affinity);
FORWARD(__irq_apply_affinity_hint, irq_update_affinity_hint);
