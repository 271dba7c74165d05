/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* Control of the simulated network. Linux has no such header. */
#include "../../abi/fabric.h"
