/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include "../../abi/irq.h"

#define IRQ_RETVAL(handled) ((handled) ? IRQ_HANDLED : IRQ_NONE)
