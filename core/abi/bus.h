/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* Binding drivers to devices, the resources that go with a binding, and the auxiliary bus. */

#include "device.h"

#ifdef __cplusplus
extern "C" {
#endif

struct bus_type {
	const char *name;
	int (*match)(struct device *dev, const struct device_driver *driver);
	/* These run under the device's lock, with its driver set. */
	int (*probe)(struct device *dev);
	void (*remove)(struct device *dev);
	void (*shutdown)(struct device *dev);
};

int device_attach(struct device *dev);
void device_release_driver(struct device *dev);
int dev_err_probe(const struct device *dev, int error, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
/* Not in Linux: calls shutdown as a reboot does, for @dev's children and then for @dev. */
void verbsim_shutdown(struct device *dev);

void *devm_kmalloc(struct device *dev, size_t size, gfp_t flags);
void *devm_kzalloc(struct device *dev, size_t size, gfp_t flags);
void *devm_kmemdup(struct device *dev, const void *source, size_t size,
		   gfp_t flags);
char *devm_kstrdup(struct device *dev, const char *source, gfp_t flags);
char *devm_kasprintf(struct device *dev, gfp_t flags, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
void devm_kfree(struct device *dev, const void *memory);
int devm_add_action(struct device *dev, void (*action)(void *data), void *data);
int devm_add_action_or_reset(struct device *dev, void (*action)(void *data),
			     void *data);
void devm_remove_action(struct device *dev, void (*action)(void *data),
			void *data);
void devm_release_action(struct device *dev, void (*action)(void *data),
			 void *data);

struct auxiliary_device_id {
	char name[32];
	unsigned long driver_data;
};

struct auxiliary_device {
	struct device dev;
	const char *name;
	u32 id;
};

typedef struct pm_message {
	int event;
} pm_message_t;

struct auxiliary_driver {
	int (*probe)(struct auxiliary_device *dev,
		     const struct auxiliary_device_id *id);
	void (*remove)(struct auxiliary_device *dev);
	void (*shutdown)(struct auxiliary_device *dev);
	int (*suspend)(struct auxiliary_device *dev, pm_message_t state);
	int (*resume)(struct auxiliary_device *dev);
	const char *name;
	struct device_driver driver;
	const struct auxiliary_device_id *id_table;
};

int auxiliary_device_init(struct auxiliary_device *dev);
int __auxiliary_device_add(struct auxiliary_device *dev, const char *module);
int __auxiliary_driver_register(struct auxiliary_driver *driver,
				struct module *owner, const char *module);
void auxiliary_driver_unregister(struct auxiliary_driver *driver);

#ifdef __cplusplus
}
#endif
