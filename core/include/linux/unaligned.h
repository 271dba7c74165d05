/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <asm/byteorder.h>

#define __unaligned(pointer) \
	(((struct { typeof(*(pointer)) value; } __packed *)(pointer))->value)
#define get_unaligned(pointer) __unaligned(pointer)
#define put_unaligned(value, pointer) ((void)(__unaligned(pointer) = (value)))

#define get_unaligned_be16(pointer) \
	be16_to_cpu(get_unaligned((const __be16 *)(pointer)))
#define put_unaligned_be16(value, pointer) \
	put_unaligned(cpu_to_be16(value), (__be16 *)(pointer))
#define get_unaligned_le16(pointer) \
	le16_to_cpu(get_unaligned((const __le16 *)(pointer)))
#define put_unaligned_le16(value, pointer) \
	put_unaligned(cpu_to_le16(value), (__le16 *)(pointer))

#define get_unaligned_be32(pointer) \
	be32_to_cpu(get_unaligned((const __be32 *)(pointer)))
#define put_unaligned_be32(value, pointer) \
	put_unaligned(cpu_to_be32(value), (__be32 *)(pointer))
#define get_unaligned_le32(pointer) \
	le32_to_cpu(get_unaligned((const __le32 *)(pointer)))
#define put_unaligned_le32(value, pointer) \
	put_unaligned(cpu_to_le32(value), (__le32 *)(pointer))

#define get_unaligned_be64(pointer) \
	be64_to_cpu(get_unaligned((const __be64 *)(pointer)))
#define put_unaligned_be64(value, pointer) \
	put_unaligned(cpu_to_be64(value), (__be64 *)(pointer))
#define get_unaligned_le64(pointer) \
	le64_to_cpu(get_unaligned((const __le64 *)(pointer)))
#define put_unaligned_le64(value, pointer) \
	put_unaligned(cpu_to_le64(value), (__le64 *)(pointer))

static __always_inline u32 get_unaligned_le24(const void *pointer)
{
	return get_unaligned_le16(pointer) | ((const u8 *)pointer)[2] << 16;
}

static __always_inline void put_unaligned_le24(u32 value, void *pointer)
{
	put_unaligned_le16(value, pointer);
	((u8 *)pointer)[2] = value >> 16;
}

static __always_inline u32 get_unaligned_be24(const void *pointer)
{
	return get_unaligned_be16(pointer) << 8 | ((const u8 *)pointer)[2];
}

static __always_inline void put_unaligned_be24(u32 value, void *pointer)
{
	put_unaligned_be16(value >> 8, pointer);
	((u8 *)pointer)[2] = value;
}
