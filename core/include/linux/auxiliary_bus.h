/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/device.h>
#include <linux/mod_devicetable.h>

#define to_auxiliary_dev(device) \
	container_of(device, struct auxiliary_device, dev)
#define to_auxiliary_drv(generic) \
	container_of(generic, struct auxiliary_driver, driver)
#define auxiliary_device_add(dev) __auxiliary_device_add(dev, KBUILD_MODNAME)
#define auxiliary_driver_register(driver) \
	__auxiliary_driver_register(driver, THIS_MODULE, KBUILD_MODNAME)
#define module_auxiliary_driver(driver)                  \
	module_driver(driver, auxiliary_driver_register, \
		      auxiliary_driver_unregister)

static __always_inline void
auxiliary_device_delete(struct auxiliary_device *adev)
{
	device_del(&adev->dev);
}

static __always_inline void
auxiliary_device_uninit(struct auxiliary_device *adev)
{
	put_device(&adev->dev);
}

static __always_inline void *
auxiliary_get_drvdata(struct auxiliary_device *adev)
{
	return dev_get_drvdata(&adev->dev);
}

static __always_inline void auxiliary_set_drvdata(struct auxiliary_device *adev,
						  void *data)
{
	dev_set_drvdata(&adev->dev, data);
}
