/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#define PCI_CLASS_NETWORK_ETHERNET 0x0200
#define PCI_CLASS_NETWORK_OTHER 0x0280
/* Vendors whose numbers are for virtual and prototype devices. */
#define PCI_VENDOR_ID_REDHAT 0x1b36
#define PCI_VENDOR_ID_REDHAT_QUMRANET 0x1af4

/* The makers of RDMA adapters. */
#define PCI_VENDOR_ID_ALIBABA 0x1ded
#define PCI_VENDOR_ID_AMAZON 0x1d0f
#define PCI_VENDOR_ID_BROADCOM 0x14e4
#define PCI_VENDOR_ID_CHELSIO 0x1425
#define PCI_VENDOR_ID_HUAWEI 0x19e5
#define PCI_VENDOR_ID_INTEL 0x8086
#define PCI_VENDOR_ID_MELLANOX 0x15b3
#define PCI_VENDOR_ID_MICROSOFT 0x1414
#define PCI_VENDOR_ID_QLOGIC 0x1077
#define PCI_VENDOR_ID_VMWARE 0x15ad
