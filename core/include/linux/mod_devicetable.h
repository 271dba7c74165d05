/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/types.h>

#include "../../abi/pci.h"

#define PCI_ANY_ID (~0)
#define AUXILIARY_NAME_SIZE 32

typedef unsigned long kernel_ulong_t;
