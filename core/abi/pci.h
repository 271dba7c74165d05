/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* PCI functions and their drivers. */

#include "bus.h"
#include "io.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { PCI_STD_NUM_BARS = 6 };

enum {
	PCI_IRQ_INTX = 1 << 0,
	PCI_IRQ_MSI = 1 << 1,
	PCI_IRQ_MSIX = 1 << 2,
	PCI_IRQ_AFFINITY = 1 << 3,
	PCI_IRQ_ALL_TYPES = PCI_IRQ_INTX | PCI_IRQ_MSI | PCI_IRQ_MSIX,
};

typedef unsigned int pci_channel_state_t;
typedef unsigned int pci_ers_result_t;

enum {
	pci_channel_io_normal = 1,
	pci_channel_io_frozen,
	pci_channel_io_perm_failure,
};

/* C++ cannot name the members that are called class. */

struct pci_device_id {
	u32 vendor, device;
	u32 subvendor, subdevice;
#ifdef __cplusplus
	u32 class_code;
#else
	u32 class;
#endif
	u32 class_mask;
	unsigned long driver_data;
	u32 override_only;
};

struct pci_bus {
	unsigned char number;
};

struct pci_dev {
	struct pci_bus *bus;
	unsigned int devfn;
	unsigned short vendor;
	unsigned short device;
	unsigned short subsystem_vendor;
	unsigned short subsystem_device;
#ifdef __cplusplus
	unsigned int class_code;
#else
	unsigned int class;
#endif
	u8 revision;
	u8 pcie_cap;
	u8 msix_cap;
	struct pci_driver *driver;
	u64 dma_mask;
	struct device_dma_parameters dma_parms;
	pci_channel_state_t error_state;
	struct device dev;
	unsigned int irq;
	struct resource resource[PCI_STD_NUM_BARS];
	bool is_busmaster;
	bool msi_enabled;
	bool msix_enabled;
	bool is_virtfn;
	bool is_physfn;
	atomic_t enable_cnt;
};

/* Only the two about a reset are ever called. */
struct pci_error_handlers {
	pci_ers_result_t (*error_detected)(struct pci_dev *dev,
					   pci_channel_state_t state);
	pci_ers_result_t (*mmio_enabled)(struct pci_dev *dev);
	pci_ers_result_t (*slot_reset)(struct pci_dev *dev);
	void (*reset_prepare)(struct pci_dev *dev);
	void (*reset_done)(struct pci_dev *dev);
	void (*resume)(struct pci_dev *dev);
};

struct pci_driver {
	const char *name;
	const struct pci_device_id *id_table;
	int (*probe)(struct pci_dev *dev, const struct pci_device_id *id);
	void (*remove)(struct pci_dev *dev);
	int (*suspend)(struct pci_dev *dev, pm_message_t state);
	int (*resume)(struct pci_dev *dev);
	void (*shutdown)(struct pci_dev *dev);
	int (*sriov_configure)(struct pci_dev *dev, int count);
	const struct pci_error_handlers *err_handler;
	const struct attribute_group **groups;
	const struct attribute_group **dev_groups;
	struct device_driver driver;
};

struct msix_entry {
	u32 vector;
	u16 entry;
};

int __pci_register_driver(struct pci_driver *driver, struct module *owner,
			  const char *module);
void pci_unregister_driver(struct pci_driver *driver);
const struct pci_device_id *pci_match_id(const struct pci_device_id *ids,
					 struct pci_dev *dev);

int pci_enable_device(struct pci_dev *dev);
int pcim_enable_device(struct pci_dev *dev);
void pci_disable_device(struct pci_dev *dev);
void pci_set_master(struct pci_dev *dev);
void pci_clear_master(struct pci_dev *dev);
bool pci_device_is_present(struct pci_dev *dev);
int pci_channel_offline(struct pci_dev *dev);

int pci_read_config_byte(const struct pci_dev *dev, int where, u8 *value);
int pci_read_config_word(const struct pci_dev *dev, int where, u16 *value);
int pci_read_config_dword(const struct pci_dev *dev, int where, u32 *value);
int pci_write_config_byte(const struct pci_dev *dev, int where, u8 value);
int pci_write_config_word(const struct pci_dev *dev, int where, u16 value);
int pci_write_config_dword(const struct pci_dev *dev, int where, u32 value);
int pci_save_state(struct pci_dev *dev);
void pci_restore_state(struct pci_dev *dev);
/* The first takes the device's lock. Only the last loses the configuration. */
int pci_reset_function(struct pci_dev *dev);
int pci_reset_function_locked(struct pci_dev *dev);
int pcie_flr(struct pci_dev *dev);

int pci_request_selected_regions(struct pci_dev *dev, int bars,
				 const char *name);
void pci_release_selected_regions(struct pci_dev *dev, int bars);
void *pci_iomap_range(struct pci_dev *dev, int bar, unsigned long offset,
		      unsigned long most);
void *pci_iomap(struct pci_dev *dev, int bar, unsigned long most);
void pci_iounmap(struct pci_dev *dev, void *address);
void *pcim_iomap(struct pci_dev *dev, int bar, unsigned long most);
void pcim_iounmap(struct pci_dev *dev, void *address);
int pcim_request_region(struct pci_dev *dev, int bar, const char *name);
void *pcim_iomap_region(struct pci_dev *dev, int bar, const char *name);
int pcim_iomap_regions(struct pci_dev *dev, int bars, const char *name);
void pcim_iounmap_regions(struct pci_dev *dev, int bars);
void *const *pcim_iomap_table(struct pci_dev *dev);

int pci_msix_vec_count(struct pci_dev *dev);
int pci_alloc_irq_vectors(struct pci_dev *dev, unsigned int least,
			  unsigned int most, unsigned int flags);
int pci_enable_msix_range(struct pci_dev *dev, struct msix_entry *entries,
			  int least, int most);
int pci_irq_vector(struct pci_dev *dev, unsigned int number);
void pci_free_irq_vectors(struct pci_dev *dev);

#ifdef __cplusplus
}
#endif
