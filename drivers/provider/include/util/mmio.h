/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <endian.h>
#include <linux/types.h>
#include <stddef.h>
#include <stdint.h>
#include <util/compiler.h>

/* The library that `verbsim exec` preloads has these. A plain load or store does the same, but through a signal. */
uint64_t verbsim_mmio_read(const volatile void *address, unsigned int bytes);
void verbsim_mmio_write(volatile void *address, unsigned int bytes,
			uint64_t value);

/* An x86 host is little-endian, so the three forms differ only in their types. */
#define __verbsim_accessors(suffix, type)                                \
	static inline type mmio_read##suffix(const void *address)        \
	{                                                                \
		return (type)verbsim_mmio_read(address, sizeof(type));   \
	}                                                                \
	static inline void mmio_write##suffix(void *address, type value) \
	{                                                                \
		verbsim_mmio_write(address, sizeof(type), value);        \
	}

/* clang-format off */
__verbsim_accessors(8, uint8_t)
__verbsim_accessors(16, uint16_t)
__verbsim_accessors(16_le, __le16)
__verbsim_accessors(16_be, __be16)
__verbsim_accessors(32, uint32_t)
__verbsim_accessors(32_le, __le32)
__verbsim_accessors(32_be, __be32)
__verbsim_accessors(64, uint64_t)
__verbsim_accessors(64_le, __le64)
__verbsim_accessors(64_be, __be64)
	/* clang-format on */

	static inline void mmio_memcpy_x64(void *to, const void *from,
					   size_t bytes)
{
	for (size_t word = 0; word < bytes / sizeof(uint64_t); word++)
		mmio_write64((uint64_t *)to + word,
			     ((const uint64_t *)from)[word]);
}
