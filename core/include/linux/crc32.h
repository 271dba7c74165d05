/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/types.h>
#include "../../abi/crc.h"

#define crc32(crc, bytes, length) crc32_le(crc, bytes, length)
#define __crc32c_le(crc, bytes, length) crc32c(crc, bytes, length)
