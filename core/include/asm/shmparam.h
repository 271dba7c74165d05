/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <asm/page.h>

#define SHMLBA PAGE_SIZE
