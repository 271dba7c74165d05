/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* All of the verbs interface. */

#include "cache.h"
#include "device.h"
#include "umem.h"
