/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <asm/barrier.h>
#include <asm/byteorder.h>
#include <asm/page.h>
#include <linux/err.h>
#include <linux/ioport.h>
#include <linux/string.h>

/* Register accesses reach a device in program order, whatever the mapping. */
#define ioremap_wc(start, size) ioremap(start, size)
#define ioremap_uc(start, size) ioremap(start, size)
#define devm_ioremap_wc(dev, start, size) devm_ioremap(dev, start, size)
#define IOMEM_ERR_PTR(error) ERR_PTR(error)

#define __io_flavours(bits, letter)                                      \
	static __always_inline u##bits read##letter##_relaxed(           \
		const volatile void *address)                            \
	{                                                                \
		return verbsim_read##letter##_relaxed(address);          \
	}                                                                \
	static __always_inline void write##letter##_relaxed(             \
		u##bits value, volatile void *address)                   \
	{                                                                \
		verbsim_write##letter##_relaxed(value, address);         \
	}                                                                \
	static __always_inline u##bits ioread##bits(const void *address) \
	{                                                                \
		return read##letter(address);                            \
	}                                                                \
	static __always_inline void iowrite##bits(u##bits value,         \
						  void *address)         \
	{                                                                \
		write##letter(value, address);                           \
	}

/* clang-format off */
__io_flavours(8, b)
__io_flavours(16, w)
__io_flavours(32, l)
__io_flavours(64, q)

#define __raw_readb readb_relaxed
/* clang-format on */
#define __raw_readw readw_relaxed
#define __raw_readl readl_relaxed
#define __raw_readq readq_relaxed
#define __raw_writeb writeb_relaxed
#define __raw_writew writew_relaxed
#define __raw_writel writel_relaxed
#define __raw_writeq writeq_relaxed
/* Drivers test for these. */
#define readq readq
#define writeq writeq

#define ioread16be(address) be16_to_cpu(readw(address))
#define ioread32be(address) be32_to_cpu(readl(address))
#define iowrite16be(value, address) writew(cpu_to_be16(value), address)
#define iowrite32be(value, address) writel(cpu_to_be32(value), address)

		static __always_inline
	void __iowrite32_copy(void *to, const void *from, size_t count)
{
	for (size_t i = 0; i < count; i++)
		writel(((const u32 *)from)[i], to + 4 * i);
}

static __always_inline void __iowrite64_copy(void *to, const void *from,
					     size_t count)
{
	for (size_t i = 0; i < count; i++)
		writeq(((const u64 *)from)[i], to + 8 * i);
}

/* These three move aligned 32-bit words where they can, and otherwise bytes. */
#define __io_step(address, left) \
	((left) >= 4 && !((unsigned long)(address)&3) ? 4 : 1)

static __always_inline void memcpy_toio(volatile void *to, const void *from,
					size_t size)
{
	for (size_t at = 0, step; at < size; at += step) {
		u32 word = 0;

		step = __io_step(to + at, size - at);
		memcpy(&word, from + at, step);
		step == 4 ? writel(word, to + at) : writeb(word, to + at);
	}
}

static __always_inline void memcpy_fromio(void *to, const volatile void *from,
					  size_t size)
{
	for (size_t at = 0, step; at < size; at += step) {
		u32 word;

		step = __io_step(from + at, size - at);
		word = step == 4 ? readl(from + at) : readb(from + at);
		memcpy(to + at, &word, step);
	}
}

static __always_inline void memset_io(volatile void *to, int byte, size_t size)
{
	for (size_t at = 0, step; at < size; at += step) {
		step = __io_step(to + at, size - at);
		step == 4 ? writel((u8)byte * 0x01010101U, to + at) :
			    writeb(byte, to + at);
	}
}
