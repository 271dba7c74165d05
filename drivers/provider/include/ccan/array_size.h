/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
