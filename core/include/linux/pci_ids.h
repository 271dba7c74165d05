/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#define PCI_CLASS_NETWORK_ETHERNET 0x0200
#define PCI_CLASS_NETWORK_OTHER 0x0280
/* Vendors whose numbers are for virtual and prototype devices. */
#define PCI_VENDOR_ID_REDHAT 0x1b36
#define PCI_VENDOR_ID_REDHAT_QUMRANET 0x1af4
