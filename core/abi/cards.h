/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/*
 * Not in Linux: the machine's PCI cards and its record of DMA mappings, for a
 * core that has its own headers and its own driver model. Only C's own types are
 * used.
 */

#ifdef __cplusplus
extern "C" {
#endif

struct verbsim_card {
	/* What the simulated kernel's pci_ functions take for a device. */
	void *function;
	/* It is on the bus of this number plus one, and its port is eth<number>. */
	unsigned int number;
	/* A BAR that it lacks has no size. */
	struct {
		unsigned long start, size;
	} bars[6];
};

/* Each is called from a task that may sleep. */
struct verbsim_pci_bus {
	void (*add)(const struct verbsim_card *card);
	/* It has been pulled out, and may be on its way off the bus already. */
	void (*disconnect)(unsigned int number);
	void (*remove)(unsigned int number);
};

/* Before any card is plugged in. Cards then go on @bus, and not on the simulated kernel's own. */
void verbsim_pci_attach(const struct verbsim_pci_bus *bus);

/* What a card is to know of the interface that is its Ethernet port. */
void verbsim_set_port(unsigned int number, const unsigned char *mac,
		      unsigned int mtu, int passes_traffic);

/*
 * What the simulated kernel's DMA functions take in place of the device @owner,
 * with its masks as they are now. @function is null unless it is a card.
 */
void *verbsim_dma_device(const void *owner, void *function,
			 unsigned long long *mask,
			 unsigned long long coherent_mask);

/* dma_map_page() by address, or dma_map_sg() for one entry of a list. */
unsigned long long verbsim_dma_map(void *device, void *buffer,
				   unsigned long size, int direction,
				   int is_entry);
/* dma_unmap_sg() for one entry. */
void verbsim_dma_unmap_entry(void *device, unsigned long long address,
			     unsigned long size, int direction);

#ifdef __cplusplus
}
#endif
