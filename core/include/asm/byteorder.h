/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/swab.h>

#define __LITTLE_ENDIAN 1234
#define __LITTLE_ENDIAN_BITFIELD

#define cpu_to_be16(value) swab16(value)
#define be16_to_cpu(value) swab16(value)
#define __cpu_to_be16 cpu_to_be16
#define __be16_to_cpu be16_to_cpu
#define be16_to_cpup(pointer) be16_to_cpu(*(const __be16 *)(pointer))
#define cpu_to_le16(value) ((u16)(value))
#define le16_to_cpu(value) ((u16)(value))
#define __cpu_to_le16 cpu_to_le16
#define __le16_to_cpu le16_to_cpu
#define le16_to_cpup(pointer) le16_to_cpu(*(const __le16 *)(pointer))

#define cpu_to_be32(value) swab32(value)
#define be32_to_cpu(value) swab32(value)
#define __cpu_to_be32 cpu_to_be32
#define __be32_to_cpu be32_to_cpu
#define be32_to_cpup(pointer) be32_to_cpu(*(const __be32 *)(pointer))
#define cpu_to_le32(value) ((u32)(value))
#define le32_to_cpu(value) ((u32)(value))
#define __cpu_to_le32 cpu_to_le32
#define __le32_to_cpu le32_to_cpu
#define le32_to_cpup(pointer) le32_to_cpu(*(const __le32 *)(pointer))

#define cpu_to_be64(value) swab64(value)
#define be64_to_cpu(value) swab64(value)
#define __cpu_to_be64 cpu_to_be64
#define __be64_to_cpu be64_to_cpu
#define be64_to_cpup(pointer) be64_to_cpu(*(const __be64 *)(pointer))
#define cpu_to_le64(value) ((u64)(value))
#define le64_to_cpu(value) ((u64)(value))
#define __cpu_to_le64 cpu_to_le64
#define __le64_to_cpu le64_to_cpu
#define le64_to_cpup(pointer) le64_to_cpu(*(const __le64 *)(pointer))

#define htons(value) swab16(value)
#define ntohs(value) swab16(value)
#define htonl(value) swab32(value)
#define ntohl(value) swab32(value)

static __always_inline void be32_to_cpu_array(u32 *to, const __be32 *from,
					      size_t count)
{
	for (size_t at = 0; at < count; at++)
		to[at] = swab32(from[at]);
}

#define cpu_to_be32_array(to, from, count) be32_to_cpu_array(to, from, count)
