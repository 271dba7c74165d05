/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#define LINUX_VERSION_MAJOR 6
#define LINUX_VERSION_PATCHLEVEL 12
#define LINUX_VERSION_SUBLEVEL 0

#define KERNEL_VERSION(major, patch, sub) \
	((major)*65536 + (patch)*256 + ((sub) < 255 ? (sub) : 255))
#define LINUX_VERSION_CODE                                            \
	KERNEL_VERSION(LINUX_VERSION_MAJOR, LINUX_VERSION_PATCHLEVEL, \
		       LINUX_VERSION_SUBLEVEL)
