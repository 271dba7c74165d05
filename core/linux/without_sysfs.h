/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* For a file of the tree whose part in sysfs is not wanted. */
#undef CONFIG_SYSFS
